// MinGW's libstdc++ writes a path's name as UTF-8, but reads one in the C locale. The linker sends the
// reading here instead.
#include <codecvt>
#include <locale>

extern "C" std::codecvt_base::result decode_path(const void* /*facet*/, std::mbstate_t& state,
                                                 const char* from, const char* from_end,
                                                 const char*& from_next, wchar_t* to, wchar_t* to_end,
                                                 wchar_t*& to_next) __asm__("__wrap_" DECODER);

extern "C" std::codecvt_base::result decode_path(const void* /*facet*/, std::mbstate_t& state,
                                                 const char* from, const char* from_end,
                                                 const char*& from_next, wchar_t* to, wchar_t* to_end,
                                                 wchar_t*& to_next) {
  return std::codecvt_utf8_utf16<wchar_t>().in(state, from, from_end, from_next, to, to_end, to_next);
}
