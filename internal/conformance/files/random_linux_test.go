package files

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// TestRandomCalls prints what seeded calls return, for the transcripts of Linux and the simulation to be
// compared. It leaves out what file systems differ in, and permissions, which root ignores.
func TestRandomCalls(t *testing.T) {
	defer unix.Umask(unix.Umask(0o022))
	succeeded := 0
	for seed := range uint64(60) {
		// The calls start below the temporary directory, in case a link lets ".." lead one level up.
		dir := filepath.Join(t.TempDir(), "start")
		check(os.Mkdir(dir, 0o755))
		t.Chdir(dir)
		c := caller{Rand: rand.New(rand.NewPCG(seed, 0))}
		for i := range 300 {
			what, err := c.call()
			if err == nil {
				succeeded++
			}
			fmt.Printf("call %d.%d %s: %v\n", seed, i, what, err)
		}
		for _, fd := range c.open {
			unix.Close(fd)
		}
	}
	if succeeded < 5000 {
		t.Errorf("only %d calls succeeded, so little was tested", succeeded)
	}
}

type caller struct {
	*rand.Rand
	open []int
}

func pick[T any](c *caller, options ...T) T { return options[c.IntN(len(options))] }

func (c *caller) path() string {
	name := func() string { return pick(c, "a", "b", "c", "d") }
	return pick(c, name(), name(), name(), name(), name()+"/"+name(), name()+"/"+name(), name()+"/", name()+"/.", "./"+name(), name()+"/../"+name())
}

func (c *caller) offset() int64 {
	return pick(c, 0, c.Int64N(100), c.Int64N(100), c.Int64N(20_000), 4096, -1)
}

func (c *caller) data() []byte {
	return bytes.Repeat([]byte{byte(1 + c.IntN(255))}, pick(c, 0, 1, c.IntN(100), c.IntN(10_000)))
}

func describe(st *unix.Stat_t) string {
	if st.Mode&unix.S_IFMT == unix.S_IFDIR {
		return "directory"
	}
	return fmt.Sprintf("mode=%o size=%d links=%d", st.Mode, st.Size, st.Nlink)
}

func summary(b []byte, n int) string {
	return fmt.Sprintf("%d bytes %x", n, crc32.ChecksumIEEE(b[:max(n, 0)]))
}

func (c *caller) call() (string, error) {
	if len(c.open) > 0 && c.IntN(2) == 0 {
		i := c.IntN(len(c.open))
		what, err := c.onFile(i)
		return fmt.Sprint("file ", i, " ", what), err
	}
	a, b := c.path(), c.path()
	var st unix.Stat_t
	switch c.IntN(16) {
	case 0, 1:
		return "mkdir " + a, unix.Mkdir(a, 0o755)
	case 2:
		return "rmdir " + a, unix.Rmdir(a)
	case 3:
		return "unlink " + a, unix.Unlink(a)
	case 4, 5:
		return "rename " + a + " " + b, unix.Rename(a, b)
	case 6:
		return "link " + a + " " + b, unix.Link(a, b)
	case 7:
		a = strings.ReplaceAll(a, "../", "") // so that no link leads upward
		return "symlink " + a + " " + b, unix.Symlink(a, b)
	case 8:
		target, err := os.Readlink(a)
		return "readlink " + target, err
	case 9:
		err := unix.Fstatat(unix.AT_FDCWD, a, &st, pick(c, 0, unix.AT_SYMLINK_NOFOLLOW))
		return "stat " + a + " " + describe(&st), err
	case 10:
		size := c.offset()
		return fmt.Sprint("truncate ", a, " ", size), unix.Truncate(a, size)
	case 11:
		entries, err := os.ReadDir(pick(c, ".", a))
		return fmt.Sprint("list ", entries), err
	}
	flags := pick(c, unix.O_RDONLY, unix.O_WRONLY, unix.O_RDWR, unix.O_RDWR) |
		pick(c, 0, 0, unix.O_CREAT, unix.O_CREAT, unix.O_CREAT|unix.O_EXCL, unix.O_DIRECTORY) |
		pick(c, 0, 0, 0, unix.O_TRUNC, unix.O_APPEND, unix.O_NOFOLLOW)
	fd, err := unix.Open(a, flags, 0o600)
	if err == nil {
		c.open = append(c.open, fd)
	}
	return fmt.Sprintf("open %s %#x", a, flags), err
}

func (c *caller) onFile(i int) (string, error) {
	fd, data, offset := c.open[i], c.data(), c.offset()
	var st unix.Stat_t
	if err := unix.Fstat(fd, &st); err != nil {
		return "fstat", err
	}
	switch choice := c.IntN(14); {
	case choice == 0:
		c.open = append(c.open[:i], c.open[i+1:]...)
		return "close", unix.Close(fd)
	case choice == 1:
		how := pick(c, unix.LOCK_SH, unix.LOCK_EX, unix.LOCK_UN)
		return fmt.Sprint("flock ", how), unix.Flock(fd, how|unix.LOCK_NB)
	case choice == 2:
		n, err := unix.Read(fd, append(data, 0))
		return fmt.Sprint("read ", n), err
	case choice == 3:
		n, err := unix.Write(fd, data)
		return fmt.Sprint("write ", n), err
	case choice == 4 || st.Mode&unix.S_IFMT == unix.S_IFDIR:
		return "fstat " + describe(&st), nil
	case choice == 5 || choice == 6:
		n, err := unix.Pread(fd, data, offset)
		return fmt.Sprint("pread ", offset, " ", summary(data, n)), err
	case choice == 7:
		n, err := unix.Pwrite(fd, data, offset)
		return fmt.Sprint("pwrite ", offset, " ", n), err
	case choice == 8:
		n, err := unix.Writev(fd, [][]byte{data, c.data()})
		return fmt.Sprint("writev ", n), err
	case choice == 9:
		n, err := unix.Preadv(fd, [][]byte{data[:len(data)/2], data[len(data)/2:]}, max(offset, 0))
		return "preadv " + summary(data, n), err
	case choice == 10:
		at, err := unix.Seek(fd, pick(c, offset, -offset), c.IntN(3))
		return fmt.Sprint("seek ", at), err
	case choice == 11:
		return fmt.Sprint("ftruncate ", offset), unix.Ftruncate(fd, offset)
	case choice == 12:
		mode := pick[uint32](c, 0, unix.FALLOC_FL_KEEP_SIZE, unix.FALLOC_FL_KEEP_SIZE|unix.FALLOC_FL_PUNCH_HOLE)
		return fmt.Sprint("fallocate ", mode, offset, len(data)), unix.Fallocate(fd, mode, offset, int64(len(data)))
	}
	lock := unix.Flock_t{Type: pick[int16](c, unix.F_RDLCK, unix.F_WRLCK, unix.F_UNLCK), Start: offset, Len: int64(len(data))}
	command := pick(c, unix.F_SETLK, unix.F_OFD_SETLK)
	return fmt.Sprint("lock ", command, lock.Type, lock.Start, lock.Len), unix.FcntlFlock(uintptr(fd), command, &lock)
}
