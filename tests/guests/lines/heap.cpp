// Each line that a test names has a tag in a comment.
#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <new>
#include <string>
#include <thread>
#include <vector>

namespace {

template <typename Pointer>
Pointer keep(Pointer pointer) {
  asm volatile("" : "+r"(pointer) : : "memory");
  return pointer;
}

volatile size_t huge = size_t{1} << 62;
volatile size_t twenty = 20;

}  // namespace

extern "C" [[gnu::noipa]] void in_c() {
  for (int round = 0; round < 100; ++round) {
    free(keep(malloc(24)));  // at once
  }
  void* const zeros = keep(calloc(10, 1000));  // calloc
  void* growing = nullptr;
  for (size_t size = 100; size <= 1000; size += 100) {
    growing = keep(realloc(growing, size));  // realloc
  }
  void* aligned = nullptr;
  if (posix_memalign(&aligned, 64, 50'000) != 0) abort();  // aligned
  free(keep(aligned));
  char* const copy = keep(strdup(keep("eleven long")));  // strdup
  for (int round = 0; round < 30; ++round) {
    keep(memcpy(keep(zeros), growing, twenty));  // memcpy
  }
  keep(memset(keep(zeros), 1, twenty * 100));   // memset
  if (write(-1, zeros, twenty) != -1) abort();  // write
  free(zeros);
  free(growing);
  keep(copy);
}

extern "C" [[gnu::noipa]] void in_cpp() {
  std::vector<long> first;
  std::vector<long> second;
  for (long number = 0; number < 1024; ++number) {
    first.push_back(number);                    // first vector
    if (number < 16) second.push_back(number);  // second vector
  }
  delete[] keep(new char[77]);  // new
  alignas(8) char room[8];
  keep(new (keep(room)) long);
  std::map<int, std::string> names;
  for (int key = 0; key < 50; ++key) names[key] = std::string(40, 'x');
}

extern "C" [[gnu::noipa]] void failing() {
  void* const kept = keep(malloc(500));  // kept
  if (keep(realloc(kept, huge)) != nullptr || keep(malloc(huge)) != nullptr) abort();
  for (const size_t size : {size_t{huge}, size_t{33}}) {
    try {
      keep(new char[size]);  // after a throw
    } catch (const std::bad_alloc&) {
      continue;
    }
  }
}

extern "C" [[gnu::noipa]] void in_company() {
  std::vector<void*> blocks(4000);
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (size_t first = 0; first < 4; ++first) {
    threads.emplace_back([&blocks, first] {
      for (size_t index = first; index < blocks.size(); index += 4) {
        blocks[index] = malloc(100);  // threads
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (void* block : blocks) free(block);
  if (fork() == 0) _exit(keep(malloc(9000)) == nullptr);  // child
  wait(nullptr);
}

int main(int count, char** /*words*/) {
  in_c();
  in_cpp();
  if (count == 1) return 0;
  failing();
  in_company();
}
