package codec

// sieveBytes is how many bytes of a frame the sieve looks at.
const sieveBytes = 8

// sieve tells which signatures a frame may have, as a bit for each. Encapsulations come in no order that a processor
// could predict, so it has no branch: each of a few bytes selects the signatures that have an entry with that byte.
type sieve struct {
	offset int
	admits [sieveBytes][256]uint32
}

// window returns the bytes to look at. Those past the frame's end are in no signature that the frame could have.
func (s *sieve) window(data []byte) *[sieveBytes]byte {
	at := min(s.offset, len(data))
	return (*[sieveBytes]byte)(data[at : at+sieveBytes])
}

func (s *sieve) candidates(w *[sieveBytes]byte) uint32 {
	a := &s.admits
	return a[0][w[0]] & a[1][w[1]] & a[2][w[2]] & a[3][w[3]] & a[4][w[4]] & a[5][w[5]] & a[6][w[6]] & a[7][w[7]]
}

// admit makes a signature a candidate for the frames that agree with this one in the bits that were read.
func (s *sieve) admit(rank int, data []byte, reads *readSet) {
	for i, seen := range s.window(data) {
		admits, mask := &s.admits[i], reads.mask[s.offset+i]
		if admits[seen]>>rank&1 == 1 {
			continue
		}
		for value := range admits {
			if (byte(value)^seen)&mask == 0 {
				admits[value] |= 1 << rank
			}
		}
	}
}

// swap exchanges the bits of two signatures.
func (s *sieve) swap(a, b int) {
	for i := range s.admits {
		for value, set := range &s.admits[i] {
			differ := (set>>a ^ set>>b) & 1
			s.admits[i][value] ^= differ<<a | differ<<b
		}
	}
}
