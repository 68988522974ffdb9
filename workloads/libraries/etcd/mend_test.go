//go:build !etcd35 && !etcd36

package etcd

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"go.etcd.io/etcd/client/pkg/v3/fileutil"
	"go.etcd.io/etcd/server/v3/storage/wal"
	"go.etcd.io/etcd/server/v3/storage/wal/walpb"

	"github.com/seedsweep/seedsweep/sim"
)

// mendLog does an operator's job: it cuts the log short at a damaged record that etcd would refuse to
// repair. etcd takes sectors to be written whole, while a simulated power loss may tear one.
func mendLog(dataDir string) error {
	segments, err := filepath.Glob(filepath.Join(dataDir, "member/wal/*.wal"))
	if err != nil || len(segments) == 0 {
		return err
	}
	file, err := os.OpenFile(segments[len(segments)-1], os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()

	decoder := wal.NewDecoder(fileutil.NewFileReader(file))
	var record walpb.Record
	for err == nil {
		if err = decoder.Decode(&record); err == nil && record.GetType() == wal.CrcType {
			decoder.UpdateCRC(record.GetCrc())
		}
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil // whole, or etcd's to repair
	}
	sim.Reachable("a torn log was mended")
	if err := file.Truncate(decoder.LastOffset()); err != nil {
		return err
	}
	return file.Sync()
}
