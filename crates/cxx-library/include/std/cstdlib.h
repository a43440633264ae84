// <cstdlib>, <cstring>, <cctype> and <cstdio>. What needs an operating system is only declared, for host code.

// Declares a function of C in both of its namespaces. The last argument is its body or a `;`.
#define C_FUNCTION(result, name, parameters, ...) \
  extern "C" result name parameters __VA_ARGS__ namespace std { using ::name; }
#define HOST_FUNCTION(result, name, parameters) C_FUNCTION(__attribute__((host)) result, name, parameters, ;)

C_FUNCTION(void *, malloc, (size_t size), { return __hip_heap::allocate(size, 1); })
C_FUNCTION(void *, aligned_alloc, (size_t align, size_t size), { return __hip_heap::allocate(size, align); })
C_FUNCTION(void, free, (void *pointer), { __hip_heap::release(pointer); })
C_FUNCTION(void *, calloc, (size_t count, size_t size), {
  void *pointer = __builtin_mul_overflow(count, size, &size) ? nullptr : __hip_heap::allocate(size, 1);
  return pointer ? __builtin_memset(pointer, 0, size) : nullptr;
})
C_FUNCTION(__attribute__((noreturn)) void, abort, (), { __builtin_trap(); })

extern "C" __attribute__((noreturn)) void __assert_fail(const char *condition, const char *file, unsigned line,
                                                        const char *function) {
  __builtin_assert_fail(condition, file, line, function);
  __builtin_trap();
}

extern "C" constexpr int abs(int value) { return value < 0 ? -value : value; }
C_FUNCTION(constexpr long, labs, (long value), { return value < 0 ? -value : value; })
C_FUNCTION(constexpr long long, llabs, (long long value), { return value < 0 ? -value : value; })

#define DIVISION(T, name) \
  struct name##_t {       \
    T quot, rem;          \
  };                      \
  namespace std {         \
  using ::name##_t;       \
  }                       \
  C_FUNCTION(constexpr name##_t, name, (T a, T b), { return {a / b, a % b}; })
DIVISION(int, div)
DIVISION(long, ldiv)
DIVISION(long long, lldiv)

// Memory and strings. Those that are `constexpr` also serve as `__builtin_strlen` and its like.

C_FUNCTION(void *, memcpy, (void *to, const void *from, size_t size), { return __builtin_memcpy(to, from, size); })
C_FUNCTION(void *, memmove, (void *to, const void *from, size_t size), { return __builtin_memmove(to, from, size); })
C_FUNCTION(void *, memset, (void *to, int byte, size_t size), { return __builtin_memset(to, byte, size); })

C_FUNCTION(constexpr int, memcmp, (const void *a, const void *b, size_t size), {
  return std::char_traits<char>::compare(static_cast<const char *>(a), static_cast<const char *>(b), size);
})

C_FUNCTION(void *, memchr, (const void *bytes, int wanted, size_t size), {
  for (const char *at = static_cast<const char *>(bytes); size > 0; --size, ++at)
    if (*at == char(wanted)) return const_cast<char *>(at);
  return nullptr;
})

C_FUNCTION(constexpr size_t, strlen, (const char *text), {
  size_t length = 0;
  while (text[length]) ++length;
  return length;
})

C_FUNCTION(constexpr int, strncmp, (const char *a, const char *b, size_t most), {
  for (; most > 0 && *a && *a == *b; --most, ++a) ++b;
  return most == 0 || *a == *b ? 0 : (unsigned char)*a < (unsigned char)*b ? -1 : 1;
})

C_FUNCTION(constexpr int, strcmp, (const char *a, const char *b), { return strncmp(a, b, ~size_t(0)); })

C_FUNCTION(constexpr char *, strchr, (const char *text, int wanted), {
  for (; *text != char(wanted); ++text)
    if (!*text) return nullptr;
  return const_cast<char *>(text);
})

C_FUNCTION(constexpr char *, strrchr, (const char *text, int wanted), {
  for (size_t index = strlen(text) + 1; index-- > 0;)
    if (text[index] == char(wanted)) return const_cast<char *>(text + index);
  return nullptr;
})

C_FUNCTION(constexpr char *, strstr, (const char *text, const char *wanted), {
  for (size_t length = strlen(wanted); strncmp(text, wanted, length) != 0; ++text)
    if (!*text) return nullptr;
  return const_cast<char *>(text);
})

C_FUNCTION(char *, strcpy, (char *to, const char *from),
           { return static_cast<char *>(__builtin_memcpy(to, from, strlen(from) + 1)); })

C_FUNCTION(char *, strncpy, (char *to, const char *from, size_t size), {
  for (size_t index = 0; index < size; ++index) to[index] = *from ? *from++ : 0;
  return to;
})

C_FUNCTION(char *, strcat, (char *to, const char *from), {
  strcpy(to + strlen(to), from);
  return to;
})

// Characters, in the "C" locale.

#define CHARACTER_FUNCTION(name, value) C_FUNCTION(constexpr int, name, (int c), { return value; })
CHARACTER_FUNCTION(isdigit, c >= '0' && c <= '9')
CHARACTER_FUNCTION(islower, c >= 'a' && c <= 'z')
CHARACTER_FUNCTION(isupper, c >= 'A' && c <= 'Z')
CHARACTER_FUNCTION(isalpha, islower(c) || isupper(c))
CHARACTER_FUNCTION(isalnum, isalpha(c) || isdigit(c))
CHARACTER_FUNCTION(isxdigit, isdigit(c) || (c >= 'a' && c <= 'f') || (c >= 'A' && c <= 'F'))
CHARACTER_FUNCTION(isspace, c == ' ' || (c >= '\t' && c <= '\r'))
CHARACTER_FUNCTION(isprint, c >= ' ' && c <= '~')
CHARACTER_FUNCTION(tolower, isupper(c) ? c - 'A' + 'a' : c)
CHARACTER_FUNCTION(toupper, islower(c) ? c - 'a' + 'A' : c)

namespace std {
using ::printf;
}

// The host's.

struct _IO_FILE;
SHARED_TYPE(FILE, _IO_FILE)
extern "C" FILE *stdin;
extern "C" FILE *stdout;
extern "C" FILE *stderr;
extern "C" int errno;

HOST_FUNCTION(FILE *, fopen, (const char *, const char *))
HOST_FUNCTION(int, fclose, (FILE *))
HOST_FUNCTION(int, fflush, (FILE *))
HOST_FUNCTION(int, fseek, (FILE *, long, int))
HOST_FUNCTION(long, ftell, (FILE *))
HOST_FUNCTION(size_t, fread, (void *, size_t, size_t, FILE *))
HOST_FUNCTION(size_t, fwrite, (const void *, size_t, size_t, FILE *))
HOST_FUNCTION(char *, fgets, (char *, int, FILE *))
HOST_FUNCTION(int, fputs, (const char *, FILE *))
HOST_FUNCTION(int, puts, (const char *))
HOST_FUNCTION(int, putchar, (int))
HOST_FUNCTION(void, perror, (const char *))
HOST_FUNCTION(int, fprintf, (FILE *, const char *, ...))
HOST_FUNCTION(int, sprintf, (char *, const char *, ...))
HOST_FUNCTION(int, snprintf, (char *, size_t, const char *, ...))
HOST_FUNCTION(int, vfprintf, (FILE *, const char *, va_list))
HOST_FUNCTION(int, vsnprintf, (char *, size_t, const char *, va_list))
HOST_FUNCTION(int, sscanf, (const char *, const char *, ...))
HOST_FUNCTION(__attribute__((noreturn)) void, exit, (int))
HOST_FUNCTION(void *, realloc, (void *, size_t))
HOST_FUNCTION(char *, getenv, (const char *))
HOST_FUNCTION(char *, strerror, (int))
HOST_FUNCTION(int, atoi, (const char *))
HOST_FUNCTION(long, atol, (const char *))
HOST_FUNCTION(double, atof, (const char *))
HOST_FUNCTION(long, strtol, (const char *, char **, int))
HOST_FUNCTION(unsigned long, strtoul, (const char *, char **, int))
HOST_FUNCTION(double, strtod, (const char *, char **))
HOST_FUNCTION(int, rand, ())
HOST_FUNCTION(void, srand, (unsigned))
HOST_FUNCTION(time_t, time, (time_t *))
