// Browsers have had these since 2023; TypeScript 4.8 does not declare them.
interface CanvasPath {
	roundRect(x: number, y: number, width: number, height: number, radius: number): void;
}

declare class DecompressionStream extends TransformStream<Uint8Array, Uint8Array> {
	constructor(format: "gzip");
}
