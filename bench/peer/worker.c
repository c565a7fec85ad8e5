// The C worker: it runs the kernel that its argument names. ../worker.go
// describes the protocol.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "loops.h"
#include "more.h"

enum { MAX_ARGS = 16 };
static void *arg[MAX_ARGS];
static int64_t bytes[MAX_ARGS];

#define INT(i) (*(int64_t *)arg[i])
#define FLOAT(i) (*(float *)arg[i])
#define LEN(i, type) (bytes[i] / (int64_t)sizeof(type))

// The barrier keeps the compiler from merging the repeated calls.
#define KERNEL(name, call)                                                     \
  if (strcmp(kernel, name) == 0) {                                             \
    while (count-- > 0) {                                                      \
      call;                                                                    \
      __asm__ volatile("" ::: "memory");                                       \
    }                                                                          \
    return;                                                                    \
  }

static void repeat(const char *kernel, int64_t count) {
  KERNEL("saxpy", saxpy(FLOAT(0), arg[1], arg[2], LEN(1, float)))
  KERNEL("dot", FLOAT(2) = dot(arg[0], arg[1], LEN(0, float)))
  KERNEL("scan", scan(arg[0], arg[1], LEN(0, int32_t)))
  KERNEL("histogram", histogram(arg[0], arg[1], LEN(0, uint8_t)))
  KERNEL("blur", blur(arg[0], arg[1], INT(2), INT(3)))
  KERNEL("harris", harris(arg[0], arg[1], INT(2), INT(3)))
  KERNEL("jacobi2d", jacobi2d(arg[0], arg[1], INT(2), INT(3)))
  KERNEL("gemm", gemm(arg[0], arg[1], arg[2], INT(3), INT(4), INT(5)))
  KERNEL("conv2d", conv2d(arg[0], arg[1], arg[2], arg[3], INT(4), INT(5), INT(6), INT(7)))
  KERNEL("softmax", softmax(arg[0], arg[1], INT(2), INT(3)))
  KERNEL("blackscholes", blackscholes(arg[0], arg[1], arg[2], arg[3], arg[4], FLOAT(5), FLOAT(6), LEN(0, float)))
  KERNEL("mandelbrot", mandelbrot(arg[0], INT(1), INT(2), FLOAT(3), FLOAT(4), FLOAT(5), FLOAT(6), *(int32_t *)arg[7]))
  KERNEL("nbody", nbody(arg[0], FLOAT(1), LEN(0, struct body)))
  KERNEL("spmv", spmv(arg[0], arg[1], arg[2], arg[3], arg[4], LEN(0, float)))
  KERNEL("transpose", transpose(arg[0], arg[1], INT(2), INT(3)))
  KERNEL("p2g", p2g(arg[0], arg[1], INT(2), FLOAT(3), FLOAT(4), LEN(0, struct particle)))
  KERNEL("syrk", syrk(arg[0], arg[1], INT(2), INT(3)))
  KERNEL("covariance", covariance(arg[0], arg[1], INT(2), INT(3)))
  KERNEL("atax", atax(arg[0], arg[1], arg[2], INT(3), INT(4)))
  KERNEL("mvt", mvt(arg[0], arg[1], arg[2], arg[3], arg[4], INT(5)))
  KERNEL("doitgen", doitgen(arg[0], arg[1], arg[2], INT(3), INT(4), INT(5)))
  KERNEL("lu", lu(arg[0], arg[1], INT(2)))
  KERNEL("floyd", floyd(arg[0], arg[1], INT(2)))
  KERNEL("heat3d", heat3d(arg[0], arg[1], INT(2), INT(3)))
  KERNEL("fdtd", fdtd(arg[0], arg[1], arg[2], INT(3), INT(4), INT(5)))
  KERNEL("editdistance", editdistance(arg[0], arg[1], arg[2], INT(3), INT(4)))
  KERNEL("nearest", nearest(arg[0], arg[1], arg[2], INT(3), INT(4), INT(5)))
  KERNEL("fir", fir(arg[0], arg[1], arg[2], INT(3), INT(4)))
  KERNEL("sobel", sobel(arg[0], arg[1], INT(2), INT(3)))
  KERNEL("grey", grey(arg[0], arg[1], INT(2)))
  KERNEL("quantized", quantized(arg[0], arg[1], arg[2], INT(3), INT(4), INT(5)))
  fprintf(stderr, "no kernel %s\n", kernel);
  exit(1);
}

static int receive(void *data, int64_t size) { return fread(data, 1, size, stdin) == (size_t)size; }

static int64_t nanoseconds(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec * INT64_C(1000000000) + t.tv_nsec;
}

int main(int argc, char **argv) {
  int64_t args, count;
  if (argc != 2 || !receive(&args, 8) || args > MAX_ARGS) return 1;
  for (int i = 0; i < args; i++)
    if (!receive(&bytes[i], 8) || !(arg[i] = malloc(bytes[i])) || !receive(arg[i], bytes[i])) return 1;

  for (int first = 1; receive(&count, 8); first = 0) {
    int64_t start = nanoseconds();
    repeat(argv[1], count);
    int64_t took = nanoseconds() - start;
    fwrite(&took, 8, 1, stdout);
    for (int i = 0; first && i < args; i++) fwrite(arg[i], 1, bytes[i], stdout);
    fflush(stdout);
  }
  return 0;
}
