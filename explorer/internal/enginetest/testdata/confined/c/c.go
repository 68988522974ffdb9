// Package c has C that computes, and C that reaches for the host's folder $REAL.
package c

/*
#cgo LDFLAGS: -lm
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static const char *real(const char *name) {
	static char path[4096];
	snprintf(path, sizeof path, "%s/%s", getenv("REAL"), name);
	return path;
}

__attribute__((constructor)) static void early(void) { close(open(real("early"), O_WRONLY | O_CREAT, 0666)); }

static int failure(int result) { return result < 0 ? errno : 0; }
static int create(void) { return failure(open(real("new"), O_WRONLY | O_CREAT, 0666)); }
static int look(void) { return failure(open(real("kept"), O_RDONLY)); }
static int erase(void) { return failure(unlinkat(AT_FDCWD, real("kept"), 0)); }
static int plug(void) { return failure(socket(AF_UNIX, SOCK_STREAM, 0)); }

static int split(void) {
	int child = fork();
	if (child == 0) _exit(0);
	return failure(child);
}

static void *nothing(void *unused) { return unused; }
static int thread(void) { pthread_t id; return pthread_create(&id, NULL, nothing, NULL); }

static int ascending(const void *a, const void *b) { return *(const double *)a - *(const double *)b; }

static double compute(int n) {
	double *squares = malloc(n * sizeof *squares);
	for (int i = 0; i < n; i++) squares[i] = pow(n - i, 2);
	qsort(squares, 1000, sizeof *squares, ascending);
	double root = sqrt(squares[n - 3]);
	free(squares);
	printf("%f\n", root);
	fflush(stdout);
	return root;
}
*/
import "C"

import "syscall"

func create() error    { return syscall.Errno(C.create()) }
func look() error      { return syscall.Errno(C.look()) }
func erase() error     { return syscall.Errno(C.erase()) }
func plug() error      { return syscall.Errno(C.plug()) }
func split() error     { return syscall.Errno(C.split()) }
func thread() error    { return syscall.Errno(C.thread()) }
func compute() float64 { return float64(C.compute(100_000)) }
