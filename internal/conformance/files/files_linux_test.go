package files

import (
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"golang.org/x/sys/unix"
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func is(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func errOf[T any](_ T, err error) error { return err }

// created returns a file with some text, in a new working directory.
func created(t *testing.T, text string) *os.File {
	t.Chdir(t.TempDir())
	f := must(os.Create("f"))
	t.Cleanup(func() { f.Close() })
	must(f.WriteString(text))
	return f
}

func TestFS(t *testing.T) {
	created(t, "text")
	check(os.CopyFS(".", fstest.MapFS{"a/b/c": {Data: []byte(strings.Repeat("x", 5000))}, "a/empty": {}, "é d": {Data: []byte("d")}}))
	check(os.Symlink("a/b/c", "link"))
	root := must(os.OpenRoot("."))
	defer root.Close()
	is(t, errors.Join(fstest.TestFS(os.DirFS("."), "f", "a/b/c", "é d"), fstest.TestFS(root.FS(), "f", "a/empty")), nil)
}

func TestLargeDirectory(t *testing.T) {
	dir := t.TempDir()
	for range 500 {
		must(os.CreateTemp(dir, strings.Repeat("n", 100))).Close()
	}
	equal(t, len(must(os.ReadDir(dir))), 500)
	check(os.RemoveAll(dir))
}

func TestUnlinkedFileStaysOpen(t *testing.T) {
	f := created(t, "still here")
	check(os.Remove("f"))
	equal(t, string(must(io.ReadAll(io.NewSectionReader(f, 0, 100)))), "still here")
	check(f.Sync())
}

func TestTimes(t *testing.T) {
	f := created(t, "")
	then := time.Unix(1_000_000_000, 0)
	check(os.Chtimes("f", time.Time{}, then))
	equal(t, must(f.Stat()).ModTime(), then)
	must(f.WriteString("x"))
	equal(t, must(f.Stat()).ModTime().After(then), true)
}

func TestWorkingDirectory(t *testing.T) {
	created(t, "")
	check(os.Mkdir("d", 0o755))
	check(os.Chdir("d"))
	check(os.Rename("../d", "../e"))
	equal(t, filepath.Base(must(unix.Getwd())), "e")
	is(t, os.Chdir("../f"), unix.ENOTDIR)
	check(os.Remove("../e"))
	is(t, errOf(os.Create("x")), unix.ENOENT)
}

func TestNameLimits(t *testing.T) {
	created(t, "")
	is(t, os.Mkdir(strings.Repeat("n", 255), 0o755), nil)
	is(t, os.Mkdir(strings.Repeat("n", 256), 0o755), unix.ENAMETOOLONG)
	is(t, errOf(os.Stat("")), unix.ENOENT)
}

func TestMappings(t *testing.T) {
	f := created(t, "mapped")
	mapped := func(protection, flags int) []byte {
		memory := must(unix.Mmap(int(f.Fd()), 0, 1<<20, protection, flags))
		t.Cleanup(func() { check(unix.Munmap(memory)) })
		return memory
	}
	const both = unix.PROT_READ | unix.PROT_WRITE
	reader, writer, private := mapped(unix.PROT_READ, unix.MAP_SHARED), mapped(both, unix.MAP_SHARED), mapped(both, unix.MAP_PRIVATE)
	private[1], writer[0] = '?', 'M'
	must(f.WriteAt([]byte("grown"), 9000))
	equal(t, string(must(os.ReadFile("f"))[:6]), "Mapped")
	check(unix.Msync(writer, unix.MS_SYNC))
	equal(t, string(reader[:7])+string(reader[9000:9005]), "Mapped\x00grown")
	check(f.Truncate(2))
	equal(t, string(reader[:3]), "Ma\x00")

	readOnly := must(os.Open("f"))
	defer readOnly.Close()
	is(t, errOf(unix.Mmap(int(readOnly.Fd()), 0, 1, unix.PROT_WRITE, unix.MAP_SHARED)), unix.EACCES)
	is(t, errOf(unix.Mmap(int(f.Fd()), 1, 1, unix.PROT_READ, unix.MAP_SHARED)), unix.EINVAL)
}

func TestLockWaits(t *testing.T) {
	first, second := created(t, ""), must(os.Open("f"))
	defer second.Close()
	check(unix.Flock(int(first.Fd()), unix.LOCK_EX))
	locked := make(chan error)
	go func() { locked <- unix.Flock(int(second.Fd()), unix.LOCK_EX) }()
	select {
	case <-locked:
		t.Fatal("two exclusive locks")
	case <-time.After(10 * time.Millisecond):
	}
	first.Close()
	is(t, <-locked, nil)
}

func TestDirectIO(t *testing.T) {
	created(t, "")
	fd, err := unix.Open("f", unix.O_RDWR|unix.O_DIRECT|unix.O_SYNC, 0)
	if err == unix.EINVAL {
		t.Skip("this file system has no direct I/O")
	}
	defer unix.Close(fd)
	aligned := must(unix.Mmap(-1, 0, 4096, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE))
	defer unix.Munmap(aligned)
	equal(t, must(unix.Write(fd, aligned)), 4096)
	var fs unix.Statfs_t
	if check(unix.Fstatfs(fd, &fs)); fs.Type == unix.EXT4_SUPER_MAGIC { // others fall back on the cache
		is(t, errOf(unix.Write(fd, aligned[:100])), unix.EINVAL)
	}
}

func TestDevices(t *testing.T) {
	check(os.WriteFile(os.DevNull, []byte("x"), 0))
	equal(t, len(must(os.ReadFile(os.DevNull))), 0)
	random := must(os.Open("/dev/urandom"))
	defer random.Close()
	b := make([]byte, 32)
	must(io.ReadFull(random, b))
	equal(t, [32]byte(b) == [32]byte{}, false)
}

func TestCopyBetweenFiles(t *testing.T) {
	from := created(t, "copied")
	must(from.Seek(0, io.SeekStart))
	to := must(os.Create("g"))
	defer to.Close()
	must(io.Copy(to, from))
	equal(t, string(must(os.ReadFile("g"))), "copied")
}

func TestSocketFile(t *testing.T) {
	created(t, "")
	is(t, errOf(net.Dial("unix", "s")), unix.ENOENT)
	is(t, errOf(net.Dial("unix", "f")), unix.ECONNREFUSED)
	l := must(net.ListenUnix("unix", &net.UnixAddr{Name: "s"}))
	equal(t, must(os.Stat("s")).Mode().Type(), os.ModeSocket)
	must(net.Dial("unix", "s")).Close()
	l.SetUnlinkOnClose(false)
	l.Close()
	is(t, errOf(net.Dial("unix", "s")), unix.ECONNREFUSED)
	is(t, errOf(net.Listen("unix", "s")), unix.EADDRINUSE)
}
