// Package textfile reads files as people save them, up to a size limit.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/alecthomas/units"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// TooLargeError says that input is past its limit.
type TooLargeError struct{ Limit int64 }

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("larger than the limit of %v", units.Base2Bytes(e.Limit))
}

// Limit returns a reader that fails with a TooLargeError past limit bytes.
func Limit(r io.Reader, limit int64) io.Reader {
	return &limited{rest: io.LimitedReader{R: r, N: limit + 1}, limit: limit}
}

type limited struct {
	rest  io.LimitedReader
	limit int64
}

func (l *limited) Read(p []byte) (int, error) {
	n, err := l.rest.Read(p)
	if l.rest.N == 0 {
		return 0, &TooLargeError{l.limit}
	}
	return n, err
}

// Decode returns r as UTF-8. A byte order mark picks the encoding. Bytes
// that are not valid UTF-8 are left for the parser to replace.
func Decode(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// ReadBytes returns a file's bytes as they are.
func ReadBytes(fsys fs.FS, name string, limit int64) ([]byte, error) {
	return AppendBytes(nil, fsys, name, limit)
}

// AppendBytes is ReadBytes into a buffer that can be used again.
func AppendBytes(data []byte, fsys fs.FS, name string, limit int64) ([]byte, error) {
	f, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > limit {
		return nil, &TooLargeError{limit}
	}
	buf := bytes.NewBuffer(slices.Grow(data, int(info.Size())+bytes.MinRead))
	_, err = buf.ReadFrom(Limit(f, limit))
	return buf.Bytes(), err
}

// Text returns data as UTF-8, like Decode, with "\n" for each line break.
func Text(data []byte) string {
	if !utf8.Valid(data) || bytes.HasPrefix(data, []byte("\uFEFF")) {
		// The decoders replace what they cannot read, so there is no error.
		data, _, _ = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	}
	return strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\r", "\n")
}

// Read returns the text of the file at path.
func Read(path string, limit int64) (string, error) {
	data, err := ReadBytes(os.DirFS(filepath.Dir(path)), filepath.Base(path), limit)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, Cause(err))
	}
	return Text(data), nil
}

// Cause strips the operation and the relative path from a file system error.
func Cause(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}
