// Package wal is a write-ahead log, with the three mistakes that such logs are known for as options.
package wal

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
)

// A Mistake is something for the log to get wrong.
type Mistake int

// The mistakes.
const (
	None Mistake = iota
	// NoSync acknowledges a record that is only in the page cache.
	NoSync
	// NoDirectorySync leaves the file's name to be lost, and with it every record.
	NoDirectorySync
	// KeepTornTail appends after half a record, where no reader gets to.
	KeepTornTail
)

// A record is a checksum of the rest, the payload's length, and the payload.
const headerSize = 8

// A Log is a file of records. It is not safe for concurrent use.
type Log struct {
	file    *os.File
	mistake Mistake
	// Records holds what was recovered, and what has been appended since.
	Records []string
}

// Open opens or creates the log at a path, and recovers its records.
func Open(path string, mistake Mistake) (*Log, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	l := &Log{file: file, mistake: mistake}
	if err := l.recover(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return l, nil
}

func (l *Log) recover() error {
	data, err := io.ReadAll(l.file)
	if err != nil {
		return err
	}
	rest := data
	for len(rest) >= headerSize {
		end := headerSize + int64(binary.BigEndian.Uint32(rest[4:]))
		if end > int64(len(rest)) || crc32.ChecksumIEEE(rest[4:end]) != binary.BigEndian.Uint32(rest) {
			break
		}
		l.Records, rest = append(l.Records, string(rest[headerSize:end])), rest[end:]
	}
	if l.mistake != KeepTornTail {
		if err := l.file.Truncate(int64(len(data) - len(rest))); err != nil {
			return err
		}
	}
	// A process that was killed may have left records, and the file's name, in the page cache alone.
	if err := l.file.Sync(); err != nil || l.mistake == NoDirectorySync {
		return err
	}
	dir, err := os.Open(filepath.Dir(l.file.Name()))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// Append adds a record, which is durable if it returns nil. After an error, nobody knows what the file
// holds, so the log must be opened again.
func (l *Log) Append(payload string) error {
	record := append(binary.BigEndian.AppendUint32(make([]byte, 4), uint32(len(payload))), payload...)
	binary.BigEndian.PutUint32(record, crc32.ChecksumIEEE(record[4:]))
	_, err := l.file.Write(record)
	if err == nil && l.mistake != NoSync {
		err = l.file.Sync()
	}
	if err == nil {
		l.Records = append(l.Records, payload)
	}
	return err
}
