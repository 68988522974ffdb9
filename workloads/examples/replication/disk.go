package replication

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
)

// durable is what a replica must remember before it tells anyone.
type durable struct {
	Generation int
	Vote       string
	Log        log
}

// A disk is a file with a checksummed line for each version of the state. The last whole line counts.
// It is never compacted, which suits only short lives.
type disk struct {
	file  *os.File
	saved version
}

// A version changes whenever the state does, but for the commit index, which can be learnt again.
type version struct {
	generation int
	vote       string
	last       Position
}

func (s *durable) version() version { return version{s.Generation, s.Vote, s.Log.last()} }

func checksum(data []byte) []byte { return fmt.Appendf(nil, "%08x", crc32.ChecksumIEEE(data)) }

// load reads the state that was last saved. It syncs it too, since a killed process may not have.
func (d *disk) load() (state durable, err error) {
	data, err := io.ReadAll(d.file)
	if err != nil {
		return state, err
	}
	newest := []byte("{}")
	for line := range bytes.SplitSeq(data, []byte("\n")) {
		if sum, body, ok := bytes.Cut(line, []byte(" ")); ok && bytes.Equal(sum, checksum(body)) {
			newest = body
		}
	}
	if err := json.Unmarshal(newest, &state); err != nil {
		return state, err
	}
	d.saved = state.version()
	dir, err := os.Open(filepath.Dir(d.file.Name()))
	if err != nil {
		return state, err
	}
	return state, errors.Join(d.file.Sync(), dir.Sync(), dir.Close())
}

func (d *disk) save(state *durable) error {
	if state.version() == d.saved {
		return nil
	}
	body, err := json.Marshal(state)
	if err != nil {
		return err
	}
	// The first newline ends a line that a crash may have torn.
	if _, err := fmt.Fprintf(d.file, "\n%s %s\n", checksum(body), body); err != nil {
		return err
	}
	d.saved = state.version()
	return d.file.Sync()
}
