// Browsers have had this since 2023; TypeScript 4.8 does not declare it.
interface CanvasPath {
	roundRect(x: number, y: number, width: number, height: number, radius: number): void;
}
