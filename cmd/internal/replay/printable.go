package replay

import "reflect"

// Printable returns a copy of plain data in which every string, at any depth of
// structs and slices, has its control characters and invalid UTF-8 spelled out.
func Printable[T any](data T) T {
	spellOut(reflect.ValueOf(&data).Elem())
	return data
}

func spellOut(v reflect.Value) {
	switch {
	case !v.CanSet():
	case v.Kind() == reflect.String:
		v.SetString(printable(v.String()))
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			spellOut(v.Field(i))
		}
	case v.Kind() == reflect.Slice && v.Len() > 0:
		v.Set(reflect.AppendSlice(reflect.Zero(v.Type()), v)) // the caller's items stay as they are
		for i := range v.Len() {
			spellOut(v.Index(i))
		}
	}
}
