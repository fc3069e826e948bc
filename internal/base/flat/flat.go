// Package flat turns a value into bytes for the same program to read back, in this process or on another machine.
//
// Unlike gob, it takes unexported fields, tells nil from empty, and keeps no state between values, so that each can be
// sorted and sent alone. The bytes follow the type's declaration: they are never stored. A field tagged `flat:"-"` is left out.
package flat

import (
	"encoding/binary"
	"reflect"
	"sync"
	"time"
	"unsafe"
)

// Append adds a value's bytes.
func Append[T any](to []byte, value *T) []byte {
	return codecOf(reflect.TypeFor[T]()).write(to, unsafe.Pointer(value))
}

// Read gives the value that Append wrote. It shares no memory with the bytes.
func Read[T any](from []byte) *T {
	value := new(T)
	codecOf(reflect.TypeFor[T]()).read(&reader{string(from)}, unsafe.Pointer(value))
	return value
}

// codec handles one type. It reads into a zero value.
type codec struct {
	write func(to []byte, value unsafe.Pointer) []byte
	read  func(from *reader, value unsafe.Pointer)
}

// reader holds the rest of the bytes as text, of which each string that it gives is a part.
type reader struct{ rest string }

func (r *reader) number() int64 {
	value, size := binary.Varint(unsafe.Slice(unsafe.StringData(r.rest), len(r.rest)))
	if size <= 0 {
		panic("flat: the bytes are cut short")
	}
	r.rest = r.rest[size:]
	return value
}

func (r *reader) text() string {
	size := r.number()
	text := r.rest[:size]
	r.rest = r.rest[size:]
	return text
}

func appendText(to []byte, text string) []byte {
	return append(binary.AppendVarint(to, int64(len(text))), text...)
}

var codecs sync.Map // reflect.Type to codec

func codecOf(t reflect.Type) codec {
	known, ok := codecs.Load(t)
	if !ok {
		known, _ = codecs.LoadOrStore(t, newCodec(t))
	}
	return known.(codec)
}

func newCodec(t reflect.Type) codec {
	switch t {
	case reflect.TypeFor[time.Time]():
		return timeCodec
	case reflect.TypeFor[*time.Location]():
		return zoneCodec
	}
	switch kind := t.Kind(); kind {
	case reflect.String:
		return codec{
			func(to []byte, value unsafe.Pointer) []byte { return appendText(to, *(*string)(value)) },
			func(from *reader, value unsafe.Pointer) { *(*string)(value) = from.text() },
		}
	case reflect.Struct:
		return structCodec(t)
	case reflect.Array:
		return rowOf(t.Elem()).fixed(t.Len())
	case reflect.Slice:
		return sliceCodec(t)
	case reflect.Pointer:
		return pointerCodec(t)
	case reflect.Map:
		return mapCodec(t)
	default:
		if kind > reflect.Float64 {
			panic("flat: cannot write a " + t.String())
		}
		return map[uintptr]codec{1: numberCodec[int8](), 2: numberCodec[int16](), 4: numberCodec[int32](), 8: numberCodec[int64]()}[t.Size()]
	}
}

// numberCodec serves every number and boolean of a size, by its bits.
func numberCodec[Bits int8 | int16 | int32 | int64]() codec {
	return codec{
		func(to []byte, value unsafe.Pointer) []byte { return binary.AppendVarint(to, int64(*(*Bits)(value))) },
		func(from *reader, value unsafe.Pointer) { *(*Bits)(value) = Bits(from.number()) },
	}
}
