// caller LIBRARY FUNCTION N NUMBERS RESULT_CODE RESULT_BITS prints the nanoseconds
// of a call on two arrays of N elements, each of NUMBERS floats.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include "libkernels.h"

static double now(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1e9 + t.tv_nsec;
}

int main(int count, char **args) {
	__typeof__(weft_dot) *function = dlsym(dlopen(args[1], RTLD_NOW), args[2]);
	int64_t shape[] = {atol(args[3]), atol(args[4])}, numbers = shape[0] * shape[1], word;
	DLTensor x = {malloc(4 * numbers), {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape, NULL, 0}, y = x;
	DLTensor result = {&word, {kDLCPU, 0}, 0, {atoi(args[5]), atoi(args[6]), 1}, NULL, NULL, 0};
	y.data = malloc(4 * numbers);
	for (int64_t i = 0; i < numbers; i++)
		((float *)x.data)[i] = ((float *)y.data)[i] = drand48();
	char message[200];
	double best = 1e18;
	long calls = 1 + 200000 / (shape[0] + 64);
	for (int batch = 0; batch < 15; batch++) {
		double start = now();
		for (long i = 0; i < calls; i++)
			if (function((DLTensor *[]){&x, &y, &result}, 3, message, sizeof message))
				return fprintf(stderr, "%s\n", message), 1;
		double took = (now() - start) / calls;
		best = took < best ? took : best;
	}
	printf("%f\n", best);
}
