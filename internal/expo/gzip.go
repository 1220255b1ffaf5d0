package expo

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/flate"
)

// gzipHeader says: deflate, with no name and no time, from an unknown system.
const gzipHeader = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"

// Gzip is a quick gzip writer. A scrape that is encoded to it spares the encoding and
// compression of each large family that has not changed, which a gzip.Writer could not take ready-made.
type Gzip struct {
	deflate *flate.Writer
	out     io.Writer
	started bool // the header is written
	crc     uint32
	size    int
	zeros   []byte
}

// NewGzip returns a Gzip that must be Reset before each use.
func NewGzip() *Gzip {
	deflate, _ := flate.NewWriter(nil, flate.BestSpeed) // only a wrong level fails
	return &Gzip{deflate: deflate, zeros: make([]byte, 16<<10)}
}

// Reset begins a new stream.
func (g *Gzip) Reset(out io.Writer) {
	*g = Gzip{deflate: g.deflate, zeros: g.zeros, out: out}
	g.deflate.Reset(out)
}

func (g *Gzip) start() error {
	if g.started {
		return nil
	}
	g.started = true
	_, err := io.WriteString(g.out, gzipHeader)
	return err
}

// Write implements io.Writer.
func (g *Gzip) Write(data []byte) (int, error) {
	if err := g.start(); err != nil {
		return 0, err
	}
	g.crc = crc32.Update(g.crc, crc32.IEEETable, data)
	g.size += len(data)
	return g.deflate.Write(data)
}

// Close ends the stream.
func (g *Gzip) Close() error {
	if err := g.start(); err != nil {
		return err
	}
	if err := g.deflate.Close(); err != nil {
		return err
	}
	return binary.Write(g.out, binary.LittleEndian, [2]uint32{g.crc, uint32(g.size)})
}

// piece is deflate blocks that refer to nothing before them, and so can stand anywhere in a stream.
type piece struct {
	deflated []byte // nil until it is made
	size     int
	// A CRC is linear. So the data changes any stream's CRC as that many zeros would, and then by an XOR with this.
	crcOverZeros uint32
}

// writePiece adds the piece to the stream. If it is not made yet, encode gives its data.
func (g *Gzip) writePiece(p *piece, encode func(io.Writer) error) error {
	if err := g.start(); err != nil {
		return err
	}
	if err := g.deflate.Flush(); err != nil {
		return err
	}
	defer g.deflate.Reset(g.out) // what follows must not refer to what came before the piece
	if p.deflated == nil {
		if err := g.makePiece(p, encode); err != nil {
			return err
		}
	}
	g.crc = g.crcAfterZeros(g.crc, p.size) ^ p.crcOverZeros
	g.size += p.size
	_, err := g.out.Write(p.deflated)
	return err
}

func (g *Gzip) makePiece(p *piece, encode func(io.Writer) error) error {
	var deflated bytes.Buffer
	g.deflate.Reset(&deflated)
	alone := &Gzip{deflate: g.deflate, started: true}
	if err := encode(alone); err != nil {
		return err
	}
	if err := g.deflate.Flush(); err != nil {
		return err
	}
	*p = piece{deflated: bytes.Clone(deflated.Bytes()), size: alone.size, crcOverZeros: alone.crc ^ g.crcAfterZeros(0, alone.size)}
	return nil
}

func (g *Gzip) crcAfterZeros(crc uint32, count int) uint32 {
	for ; count > 0; count -= len(g.zeros) {
		crc = crc32.Update(crc, crc32.IEEETable, g.zeros[:min(count, len(g.zeros))])
	}
	return crc
}
