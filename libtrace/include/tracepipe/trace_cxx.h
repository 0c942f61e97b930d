/* Part of tracepipe/trace.h: C++17 has neither _Generic nor designated initialisers. */
#ifndef TRACEPIPE_TRACE_CXX_H
#define TRACEPIPE_TRACE_CXX_H
#ifdef __cplusplus

#include <type_traits>

#define TRACEPIPE_CONSTEXPR_ __attribute__((always_inline, no_instrument_function)) constexpr

namespace tracepipe_private
{

/* `options().level = 2` yields a setting, which make_site applies. */
template <typename T, T tracepipe_site::*member> struct setting {
	T value;

	TRACEPIPE_CONSTEXPR_ setting operator=(T given) const
	{
		return { given };
	}

	TRACEPIPE_CONSTEXPR_ void apply(tracepipe_site &site) const
	{
		site.*member = value;
	}
};

struct options {
	setting<const char *, &tracepipe_site::cat> cat;
	setting<int, &tracepipe_site::level> level;
	setting<int, &tracepipe_site::important> important;
	setting<int, &tracepipe_site::padding> padding;

	/* Stands for an option that was left out. */
	TRACEPIPE_CONSTEXPR_ void apply(tracepipe_site &) const
	{
	}
};

template <typename... Settings>
TRACEPIPE_CONSTEXPR_ tracepipe_site
make_site(const char *file, int line, const char *name, Settings... settings)
{
	tracepipe_site site = { name, nullptr, file, line, 0, 0, 0 };

	(settings.apply(site), ...);
	return site;
}

template <typename T>
TRACEPIPE_INLINE_ tracepipe_value
make_value(const T &value)
{
	if constexpr (std::is_same_v<T, bool>)
		return tracepipe_bool(value);
	else if constexpr (std::is_floating_point_v<T>)
		return tracepipe_double(static_cast<double>(value));
	else if constexpr (std::is_unsigned_v<T>)
		return tracepipe_uint(value);
	else if constexpr (std::is_convertible_v<T, const char *>)
		return tracepipe_string(value);
	else if constexpr (std::is_enum_v<T> || std::is_convertible_v<const T &, int64_t>)
		return tracepipe_int(static_cast<int64_t>(value));
	else
		return tracepipe_string(value.c_str());
}

template <typename T>
TRACEPIPE_INLINE_ uint64_t
make_id(T id)
{
	if constexpr (std::is_pointer_v<T>)
		return reinterpret_cast<uintptr_t>(id);
	else
		return static_cast<uint64_t>(id);
}

} // namespace tracepipe_private

#define TRACEPIPE_MAKE_SITE_(name, first, second, third, ...) \
	tracepipe_private::make_site(__FILE__, __LINE__, name, tracepipe_private::options() first, \
	    tracepipe_private::options() second, tracepipe_private::options() third)
#define TRACEPIPE_SITE_(...) \
	static constexpr tracepipe_site tracepipe_site_ = TRACEPIPE_MAKE_SITE_(__VA_ARGS__, , , , )
#define TRACEPIPE_END_OPTIONS_(...) TRACEPIPE_MAKE_SITE_("", __VA_ARGS__, , , )
#define TRACEPIPE_VALUE_(value) tracepipe_private::make_value(value)
#define TRACEPIPE_ID_(id) tracepipe_private::make_id(id)

#endif
#endif
