package api

import (
	"bufio"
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

// getObject returns the data of a reply.
func getObject[T any](ctx context.Context, e endpoint, path string) (T, error) {
	var data T
	err := e.get(ctx, path, func(body io.Reader) error {
		dec := json.NewDecoder(body)
		if err := seekData(dec); err != nil {
			return err
		}
		return explainJSON(dec.Decode(&data))
	})
	return data, err
}

// getRows decodes a reply that is a list, as a stream. It gives take each row, which
// take must not keep. A row that it refuses is skipped, unless the error is a
// health.Error, which ends the read.
func getRows[T any](ctx context.Context, q request, path string, take func(*T) error) error {
	return q.get(ctx, path, func(body io.Reader) error { return decodeRows(json.NewDecoder(body), body, q, path, take) })
}

// getNestedRows is getRows for a list in data.data.
func getNestedRows[T any](ctx context.Context, q request, path string, take func(*T) error) error {
	return q.get(ctx, path, func(body io.Reader) error {
		dec := json.NewDecoder(body)
		if err := seekData(dec); err != nil {
			return err
		}
		return decodeRows(dec, body, q, path, take)
	})
}

// decodeRows goes on from where dec is in body.
func decodeRows[T any](dec *json.Decoder, body io.Reader, q request, path string, take func(*T) error) error {
	if err := seekData(dec); err != nil {
		return err
	}
	if err := expect(dec, '['); err != nil {
		return err
	}
	rows, n := loose.NewRow[T](), 0
	err := loose.EachRow(io.MultiReader(dec.Buffered(), body), func(data []byte) error {
		n++
		if n > maxRows {
			return tooMany(maxRows, "rows")
		}
		row, err := rows.Decode(data)
		if _, badRow := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !badRow {
			return explainJSON(err)
		}
		if err == nil {
			err = take(row)
		}
		if _, fatal := errors.AsType[*health.Error](err); fatal || err == nil {
			return err
		}
		cause := secret.Remove(err.Error(), q.token.secret)
		q.skip(path+cause, fmt.Sprintf("%s row %d", path, n), errors.New(cause))
		return nil
	})
	if errors.Is(err, bufio.ErrTooLong) {
		return tooMany(loose.MaxRowSize, "bytes in one row")
	}
	return err
}

func tooMany(limit int, things string) error {
	return health.Errorf(health.TooLarge, fixURL, "the reply has more than the limit of %d %s", limit, things)
}

// seekData moves dec to the value of the next object's key "data".
func seekData(dec *json.Decoder) error {
	if err := expect(dec, '{'); err != nil {
		return err
	}
	for dec.More() {
		key, err := dec.Token()
		if err != nil || key == "data" {
			return explainJSON(err)
		}
		if err := dec.Decode(new(json.RawMessage)); err != nil {
			return explainJSON(err)
		}
	}
	if err := expect(dec, '}'); err != nil {
		return err
	}
	return notTheAPI()
}

func expect(dec *json.Decoder, want json.Delim) error {
	got, err := dec.Token()
	if err == nil && got != want {
		return notTheAPI()
	}
	return explainJSON(err)
}

// explainJSON tells a wrong body from a failed transfer. It never quotes the
// body, which can hold secrets.
func explainJSON(err error) error {
	_, syntax := errors.AsType[*json.SyntaxError](err)
	_, shape := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case syntax, shape:
		return notTheAPI()
	case errors.Is(err, io.EOF):
		return io.ErrUnexpectedEOF
	}
	return err
}

func notTheAPI() error {
	return health.Errorf(health.Malformed, fixURL, "the reply is not the JSON of the Proxmox API")
}
