package rest

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
	"github.com/pvestack/pvestack_exporter/internal/secret"
)

// maxRows is ten times the rows of the metrics export of 10,000 guests.
const maxRows = 1_000_000

// Object returns the data of a reply.
func Object[T any](ctx context.Context, e Endpoint, path string) (T, error) {
	var data T
	err := e.Get(ctx, path, func(body io.Reader) error {
		dec := json.NewDecoder(body)
		if err := seekData(dec); err != nil {
			return err
		}
		return ExplainJSON(dec.Decode(&data))
	})
	return data, err
}

// List is a request whose reply is a list.
type List struct {
	Path   string
	Nested bool // the list is in data.data
	// Having, if set, spares the decoding of each row whose JSON lacks this text.
	Having string
	// Skip is told of each row that is left out. The key is the same for rows with the same fault.
	Skip func(key, where string, err error)
}

// Rows decodes a list as a stream. It gives take each row, which take must not keep. A row that
// it refuses is skipped, unless the error is a health.Error, which ends the read.
func Rows[T any](ctx context.Context, e Endpoint, list List, take func(*T) error) error {
	return e.Get(ctx, list.Path, func(body io.Reader) error {
		dec := json.NewDecoder(body)
		if err := seekList(dec, list.Nested); err != nil {
			return err
		}
		rows, n := loose.NewRow[T](), 0
		having := []byte(list.Having)
		err := loose.EachRow(io.MultiReader(dec.Buffered(), body), func(data []byte) error {
			n++
			if n > maxRows {
				return TooMany(maxRows, "rows")
			}
			if !bytes.Contains(data, having) {
				return nil
			}
			row, err := rows.Decode(data)
			if _, badRow := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !badRow {
				return ExplainJSON(err)
			}
			if err == nil {
				err = take(row)
			}
			if _, fatal := errors.AsType[*health.Error](err); fatal || err == nil {
				return err
			}
			cause := secret.Remove(err.Error(), e.Secret)
			list.Skip(list.Path+cause, fmt.Sprintf("%s row %d", list.Path, n), errors.New(cause))
			return nil
		})
		if errors.Is(err, bufio.ErrTooLong) {
			return TooMany(loose.MaxRowSize, "bytes in one row")
		}
		return err
	})
}

// TooMany is the error for a reply past a limit. Endpoint.Explain adds the fix.
func TooMany(limit int, things string) error {
	return health.Errorf(health.TooLarge, "", "the reply has more than the limit of %d %s", limit, things)
}

// seekList moves dec to the first row of a reply.
func seekList(dec *json.Decoder, nested bool) error {
	if err := seekData(dec); err != nil {
		return err
	}
	if nested {
		return seekList(dec, false)
	}
	return expect(dec, '[')
}

// seekData moves dec to the value of the next object's key "data".
func seekData(dec *json.Decoder) error {
	if err := expect(dec, '{'); err != nil {
		return err
	}
	for dec.More() {
		key, err := dec.Token()
		if err != nil || key == "data" {
			return ExplainJSON(err)
		}
		if err := dec.Decode(new(json.RawMessage)); err != nil {
			return ExplainJSON(err)
		}
	}
	if err := expect(dec, '}'); err != nil {
		return err
	}
	return NotTheAPI()
}

func expect(dec *json.Decoder, want json.Delim) error {
	got, err := dec.Token()
	if err == nil && got != want {
		return NotTheAPI()
	}
	return ExplainJSON(err)
}

// ExplainJSON tells a wrong body from a failed transfer. It never quotes the
// body, which can hold secrets.
func ExplainJSON(err error) error {
	_, syntax := errors.AsType[*json.SyntaxError](err)
	_, shape := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case syntax, shape:
		return NotTheAPI()
	case errors.Is(err, io.EOF):
		return io.ErrUnexpectedEOF
	}
	return err
}

// NotTheAPI is the error for a reply of the wrong shape. Endpoint.Explain adds the fix.
func NotTheAPI() error {
	return health.Errorf(health.Malformed, "", "the reply is not the JSON of the Proxmox API")
}
