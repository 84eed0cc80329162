/* whittle.h: tell whittle which parts of a program to count. MIT licence; copy it into your project.
 *
 *   WHITTLE_START(), WHITTLE_STOP()     turn counting on and off for the whole process
 *   WHITTLE_REGION_BEGIN("name")        open a named region on this thread
 *   WHITTLE_REGION_END()                close the innermost one
 *   whittle::Region guard("name");      in C++: both, for a scope
 *
 * Outside whittle a request is a few instructions that do nothing. Define WHITTLE_DISABLE to remove even those.
 */
#ifndef WHITTLE_H
#define WHITTLE_H

#if defined(__x86_64__) && defined(__GNUC__) && !defined(WHITTLE_DISABLE)

/* The marker is Valgrind's, so START and STOP also work under Cachegrind. The rotations add up to two full turns. */
#define WHITTLE_REQUEST_(number, argument)                                                                \
  do {                                                                                                    \
    volatile unsigned long whittle_words_[6];                                                             \
    unsigned long whittle_answer_ = 0;                                                                    \
    whittle_words_[0] = (number);                                                                         \
    whittle_words_[1] = (unsigned long)(argument);                                                        \
    __asm__ __volatile__(                                                                                 \
        ".byte 0x48,0xc1,0xc7,3, 0x48,0xc1,0xc7,13, 0x48,0xc1,0xc7,61, 0x48,0xc1,0xc7,51, 0x48,0x87,0xdb" \
        : "+d"(whittle_answer_)                                                                           \
        : "a"(whittle_words_)                                                                             \
        : "cc", "memory");                                                                                \
  } while (0)

#else
#define WHITTLE_REQUEST_(number, argument) ((void)sizeof(argument))
#endif

#define WHITTLE_START() WHITTLE_REQUEST_(0x43470000UL, 0)
#define WHITTLE_STOP() WHITTLE_REQUEST_(0x43470001UL, 0)
#define WHITTLE_REGION_BEGIN(name) WHITTLE_REQUEST_(0x57540000UL, name)
#define WHITTLE_REGION_END() WHITTLE_REQUEST_(0x57540001UL, 0)

#ifdef __cplusplus
namespace whittle {

/* A named region that lasts until the end of the scope, however the scope is left. */
class Region {
 public:
  explicit Region(const char* name) { WHITTLE_REGION_BEGIN(name); }
  ~Region() { WHITTLE_REGION_END(); }
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
};

}  // namespace whittle
#endif

#endif
