package trace

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A flood of findings is one text again and again with other numbers, which compress badly as digits,
// and worse when one comes in both hex and decimal. So the numbers are taken out. Each is written as a
// repeat of one earlier in its text, or else as the change from the one in its place in the text before.

// In a text's outline these stand for numbers. JSON has no such bytes. The count of digits follows a hexMark.
const decimalMark, hexMark = 1, 2

// numberCoder holds the numbers of the latest text.
type numberCoder struct {
	numbers []int64
	outline []byte
	codes   []byte
}

// numberAt returns the number with which text begins, and its size in bytes, which is 0 if there is none.
func numberAt(text []byte) (value int64, size int, isHex bool) {
	digits, most := "0123456789", 18 // either way below 2^60
	if len(text) > 2 && text[0] == '0' && text[1] == 'x' {
		digits, most, size, isHex = "0123456789abcdef", 17, 2, true
	} else if text[0] < '1' || text[0] > '9' {
		return 0, 0, false
	}
	for ; size < min(len(text), most); size++ {
		digit := strings.IndexByte(digits, text[size])
		if digit < 0 {
			break
		}
		value = value*int64(len(digits)) + int64(digit)
	}
	return value, size, isHex
}

func (c *numberCoder) append(to, text []byte) []byte {
	c.outline, c.codes = c.outline[:0], c.codes[:0]
	for count := 0; len(text) > 0; {
		value, size, isHex := numberAt(text)
		switch {
		case size == 0 || isHex && size == len("0x"):
			c.outline, text = append(c.outline, text[0]), text[1:]
			continue
		case isHex:
			c.outline = append(c.outline, hexMark, byte(size-len("0x")))
		default:
			c.outline = append(c.outline, decimalMark)
		}
		c.reach(count)
		code := (value - c.numbers[count]) << 1
		same := slices.Index(c.numbers[:count], value)
		if same >= 0 && code != 0 {
			code = int64(same)<<1 | 1
		}
		c.codes, c.numbers[count], text = appendInt(c.codes, code), value, text[size:]
		count++
	}
	return appendBytes(appendBytes(to, c.outline), c.codes)
}

func (c *numberCoder) reach(index int) {
	if index == len(c.numbers) {
		c.numbers = append(c.numbers, 0)
	}
}

// next reads what append wrote.
func (c *numberCoder) next(from *parser) {
	c.outline = from.bytes()
	for i, codes := 0, parser(from.bytes()); len(codes) > 0; i++ {
		c.reach(i)
		code := codes.int64()
		if code&1 == 1 {
			c.numbers[i] = c.numbers[code>>1]
		} else {
			c.numbers[i] += code >> 1
		}
	}
}

// text returns the latest that was read.
func (c *numberCoder) text() (text []byte) {
	numbers := c.numbers
	for i := 0; i < len(c.outline); i++ {
		switch c.outline[i] {
		case decimalMark:
			text, numbers = strconv.AppendInt(text, numbers[0], 10), numbers[1:]
		case hexMark:
			i++
			text, numbers = fmt.Appendf(text, "0x%0*x", int(c.outline[i]), numbers[0]), numbers[1:]
		default:
			text = append(text, c.outline[i])
		}
	}
	return text
}
