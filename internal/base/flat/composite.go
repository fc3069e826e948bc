package flat

import (
	"encoding/binary"
	"reflect"
	"unsafe"
)

// absent stands in place of the length of a nil slice, map or pointer.
const absent = -1

func structCodec(t reflect.Type) codec {
	type field struct {
		codec
		offset uintptr
	}
	var fields []field
	for f := range t.Fields() {
		if f.Tag.Get("flat") != "-" && f.Type.Size() > 0 {
			fields = append(fields, field{codecOf(f.Type), f.Offset})
		}
	}
	return codec{
		func(to []byte, value unsafe.Pointer) []byte {
			for i := range fields {
				to = fields[i].write(to, unsafe.Add(value, fields[i].offset))
			}
			return to
		},
		func(from *reader, value unsafe.Pointer) {
			for i := range fields {
				fields[i].read(from, unsafe.Add(value, fields[i].offset))
			}
		},
	}
}

// row handles values that lie one after another.
type row struct {
	element codec
	size    int
}

func rowOf(element reflect.Type) row { return row{codecOf(element), int(element.Size())} }

func (r row) write(to []byte, first unsafe.Pointer, count int) []byte {
	for i := range count {
		to = r.element.write(to, unsafe.Add(first, i*r.size))
	}
	return to
}

func (r row) read(from *reader, first unsafe.Pointer, count int) {
	for i := range count {
		r.element.read(from, unsafe.Add(first, i*r.size))
	}
}

func (r row) fixed(count int) codec {
	return codec{
		func(to []byte, value unsafe.Pointer) []byte { return r.write(to, value, count) },
		func(from *reader, value unsafe.Pointer) { r.read(from, value, count) },
	}
}

func sliceCodec(t reflect.Type) codec {
	elements, isBytes := rowOf(t.Elem()), t.Elem().Kind() == reflect.Uint8
	return codec{
		func(to []byte, value unsafe.Pointer) []byte {
			switch header := *(*[]byte)(value); { // every slice has the same header
			case header == nil:
				return binary.AppendVarint(to, absent)
			case isBytes:
				return append(binary.AppendVarint(to, int64(len(header))), header...)
			default:
				return elements.write(binary.AppendVarint(to, int64(len(header))), unsafe.Pointer(unsafe.SliceData(header)), len(header))
			}
		},
		func(from *reader, value unsafe.Pointer) {
			switch count := int(from.number()); {
			case count == absent:
			case isBytes:
				*(*[]byte)(value), from.rest = []byte(from.rest[:count]), from.rest[count:]
			default:
				made := reflect.MakeSlice(t, count, count)
				reflect.NewAt(t, value).Elem().Set(made)
				elements.read(from, made.UnsafePointer(), count)
			}
		},
	}
}

func pointerCodec(t reflect.Type) codec {
	target := codecOf(t.Elem())
	return codec{
		func(to []byte, value unsafe.Pointer) []byte {
			if pointer := *(*unsafe.Pointer)(value); pointer != nil {
				return target.write(binary.AppendVarint(to, 1), pointer)
			}
			return binary.AppendVarint(to, absent)
		},
		func(from *reader, value unsafe.Pointer) {
			if from.number() != absent {
				made := reflect.New(t.Elem()).UnsafePointer()
				target.read(from, made)
				*(*unsafe.Pointer)(value) = made
			}
		},
	}
}

func mapCodec(t reflect.Type) codec {
	keys, elements := codecOf(t.Key()), codecOf(t.Elem())
	return codec{
		func(to []byte, value unsafe.Pointer) []byte {
			all := reflect.NewAt(t, value).Elem()
			if all.IsNil() {
				return binary.AppendVarint(to, absent)
			}
			to = binary.AppendVarint(to, int64(all.Len()))
			key, element := reflect.New(t.Key()), reflect.New(t.Elem())
			for entry := all.MapRange(); entry.Next(); {
				key.Elem().SetIterKey(entry)
				element.Elem().SetIterValue(entry)
				to = elements.write(keys.write(to, key.UnsafePointer()), element.UnsafePointer())
			}
			return to
		},
		func(from *reader, value unsafe.Pointer) {
			count := int(from.number())
			if count == absent {
				return
			}
			made := reflect.MakeMapWithSize(t, count)
			for range count {
				key, element := reflect.New(t.Key()), reflect.New(t.Elem())
				keys.read(from, key.UnsafePointer())
				elements.read(from, element.UnsafePointer())
				made.SetMapIndex(key.Elem(), element.Elem())
			}
			reflect.NewAt(t, value).Elem().Set(made)
		},
	}
}
