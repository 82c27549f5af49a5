package pythonic

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"math/big"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/runtime/internal/starval"
)

// maxIntBytes bounds the bytes that one int is made from, or turned into.
const maxIntBytes = 1 << 20

// byteOrder is the argument "big" or "little".
type byteOrder struct{ little bool }

func (o *byteOrder) Unpack(v starlark.Value) error {
	if v != starlark.String("big") && v != starlark.String("little") {
		return fmt.Errorf(`got %s, want "big" or "little"`, v)
	}
	o.little = v == starlark.String("little")
	return nil
}

// swap converts between this order and big-endian, in place.
func (o *byteOrder) swap(data []byte) []byte {
	if o.little {
		slices.Reverse(data)
	}
	return data
}

func powerOfTwo(bits int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(bits)) }

func fromBytes(c starval.Call) (starlark.Value, error) {
	var given starlark.Bytes
	var order byteOrder
	var signed bool
	err := c.Unpack("bytes", &given, "byteorder?", &order, "signed?", &signed)
	if err != nil {
		return nil, err
	}
	if len(given) > maxIntBytes {
		return nil, fmt.Errorf("an int is made from at most %d bytes, not %d", maxIntBytes, len(given))
	}
	data := order.swap([]byte(given))
	n := new(big.Int).SetBytes(data)
	if signed && len(data) > 0 && data[0] >= 0x80 {
		n.Sub(n, powerOfTwo(8*len(data)))
	}
	return starlark.MakeBigInt(n), nil
}

func toBytes(c starval.Call) (starlark.Value, error) {
	var given starlark.Int
	var order byteOrder
	length, signed := 1, false
	err := c.Unpack("n", &given, "length?", &length, "byteorder?", &order, "signed?", &signed)
	if err != nil {
		return nil, err
	}
	n := given.BigInt()
	needed := n.BitLen()
	switch {
	case length < 0 || length > maxIntBytes:
		return nil, fmt.Errorf("the length must lie between 0 and %d, not %d", maxIntBytes, length)
	case n.Sign() < 0 && !signed:
		return nil, fmt.Errorf("%.40s is negative; add signed = True", n.String())
	case n.Sign() < 0:
		needed = new(big.Int).Not(n).BitLen() + 1
	case n.Sign() > 0 && signed:
		needed++
	}
	if needed > 8*length {
		return nil, fmt.Errorf("%.40s does not fit: it needs %d bits, and a length of %d holds %d", n.String(), needed, length, 8*length)
	}
	if n.Sign() < 0 {
		n.Add(n, powerOfTwo(8*length))
	}
	return starlark.Bytes(order.swap(n.FillBytes(make([]byte, length)))), nil
}

func toHex(c starval.Call) (starlark.Value, error) {
	var data starlark.Bytes
	var separator string
	err := c.Unpack("bytes", &data, "sep?", &separator)
	if err != nil {
		return nil, err
	}
	if len(separator) > 1 {
		return nil, errors.New("sep must be one character")
	}
	return starlark.String(strings.ReplaceAll(fmt.Sprintf("% x", string(data)), " ", separator)), nil
}

// FromHex reads hex digits, with any white space between them.
func FromHex(c starval.Call) (starlark.Value, error) {
	digits, err := c.OneString("digits")
	if err != nil {
		return nil, err
	}
	data, err := hex.DecodeString(strings.Join(strings.Fields(digits), ""))
	if err != nil {
		return nil, errors.New("want pairs of hex digits")
	}
	return starlark.Bytes(data), nil
}

// SHA256 is the built-in sha256.
func SHA256(c starval.Call) (starlark.Value, error) {
	var data starlark.Bytes
	err := c.Unpack("data", &data)
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256([]byte(data))
	return starlark.String(hex.EncodeToString(sum[:])), nil
}

// CRC32 is the built-in crc32.
func CRC32(c starval.Call) (starlark.Value, error) {
	var data starlark.Bytes
	var before uint32
	err := c.Unpack("data", &data, "value?", &before)
	if err != nil {
		return nil, err
	}
	return starlark.MakeUint64(uint64(crc32.Update(before, crc32.IEEETable, []byte(data)))), nil
}
