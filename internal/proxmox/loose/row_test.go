package loose

import (
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
)

type embedded struct {
	Memory Number `json:"mem"`
}

type flatRow struct {
	embedded
	VMID Number `json:"vmid"`
	Name Text   `json:"name"`
}

func TestFlatRowsTakeTheQuickWay(t *testing.T) {
	r := NewRow[flatRow]()
	if !r.decodeScalars([]byte(`{"vmid":"7","name":"a\"b","cgroup-mode":2,"mem":1.5e+3}`)) || r.value.VMID.Int() != 7 || r.value.Name != `a"b` || r.value.Memory.Int() != 1500 {
		t.Errorf("got %+v", r.value)
	}
}

// FuzzRows holds EachRow and Row to encoding/json, on whatever that takes for a list.
func FuzzRows(f *testing.F) {
	for _, list := range []string{
		`]`, ` ] `, `{}]`, `{"vmid":1,"name":"a"},{"mem":2}]`, `{"name":"],{\\"},{"name":"\"}"} , 7,"x",null,[[],{}]]`, `{"VMID":1,"na\u006de":"b"}]`,
		`{"vmid":"x"},{"vmid":{"a":[1,2]}},{"name":[1]},{"vmid":true,"name":null},{ "vmid": 1 },{"vmid":1,"vmid":2},{"a\":1,\"vmid":3}]`,
		`{"vmid":1`, `{"name":"`, `{"name":"a`, `{"vmid":1},`, `{"vmid":}]`, `{"]`, `}]`,
		`{"name":"},"},{"name":"\"},"},{"name":"{"},{"name":{"a":1},"vmid":2},{"mem":1}]`,
	} {
		f.Add(list)
	}
	f.Fuzz(func(t *testing.T, list string) {
		var got, want []flatRow
		row := NewRow[flatRow]()
		err := EachRow(iotest.HalfReader(strings.NewReader(list)), func(data []byte) error {
			if value, err := row.Decode(data); err == nil {
				got = append(got, *value)
			}
			return nil
		})
		if !strings.Contains(list, "]") && !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("a list with no end gave %v", err)
		}
		var rows []json.RawMessage
		if json.Unmarshal([]byte("["+list), &rows) != nil {
			return
		}
		for _, data := range rows {
			var value flatRow
			if json.Unmarshal(data, &value) == nil {
				want = append(want, value)
			}
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("got %+v and %v, want %+v", got, err, want)
		}
	})
}

func TestWholeNumbersAreReadAsStrconvReadsThem(t *testing.T) {
	for text, quick := range map[string]bool{
		"0": true, "007": true, "999999999999999": true, "9007199254740993": false, "": false, "-1": false, "1.0": false, "1/": false, "1:": false,
	} {
		want, _ := strconv.ParseFloat(text, 64)
		if got, ok := ParseWhole(text); ok != quick || ok && got != want {
			t.Errorf("%q gave %v and %t", text, got, ok)
		}
	}
}
