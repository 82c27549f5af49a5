package judge

import "testing"

func TestALabelKeepsItsNumberHoweverTheyAreJoined(t *testing.T) {
	for _, label := range []string{"status ", "status=", "Status: ", "the status is ", "LID = "} {
		if wording(label+"5") == wording(label+"6") {
			t.Errorf("%q loses its number", label)
		}
	}
	if wording("status=5 PSN=1") != wording("status=5 PSN=2") {
		t.Error("a PSN tells findings apart")
	}
}
