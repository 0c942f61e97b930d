// Has no macros: it is built with -finstrument-functions.
#include <csetjmp>

extern "C" void run();

namespace shapes
{
static std::jmp_buf escape;

template <typename T>
T
square(T side)
{
	return side * side;
}

void
leap()
{
	std::longjmp(escape, 1);
}

void
land()
{
	if (setjmp(escape) == 0)
		leap();
}
} // namespace shapes

int
main()
{
	shapes::land();
	run();
	return shapes::square(3) - 9;
}
