package diag

import "reflect"

// As lets errors.As fill a lang.Diagnostics from the list, whichever package returned it and however it
// was wrapped. Package lang imports this one, so its type is known here only by having the same fields.
func (l List) As(target any) bool {
	list := reflect.ValueOf(target).Elem()
	if list.Kind() != reflect.Slice {
		return false
	}
	element := list.Type().Elem()
	if element.Kind() != reflect.Struct || !reflect.TypeFor[Diagnostic]().ConvertibleTo(element) {
		return false
	}
	list.SetZero()
	for _, d := range l {
		list.Set(reflect.Append(list, reflect.ValueOf(d).Convert(element)))
	}
	return true
}
