package acl

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const password = "correct-horse-battery"

var table = []Command{
	{"get", Read | String | Fast},
	{"set", Write | String | Slow},
	{"keys", Read | Keyspace | Dangerous | Slow},
	{"client|id", Connection | Slow},
	{"client|list", Connection | Admin | Dangerous | Slow},
}

func known(name string) bool {
	return slices.ContainsFunc(table, func(c Command) bool { return strings.Split(c.Name, "|")[0] == name })
}

func runnable(u *User) string {
	var names []string
	for _, c := range table {
		if u.MayRun(c) == nil {
			names = append(names, c.Name)
		}
	}
	return strings.Join(names, " ")
}

// withAnn returns users among whom is ann, with a password and the given rules.
func withAnn(t *testing.T, rules string) (us *Users, ann *User, token string) {
	t.Helper()
	us = NewUsers("main", "reader")
	token, err := NewToken("ann", password)
	require.NoError(t, err)
	require.NoError(t, us.Set("ann", strings.Fields("on >"+token+" "+rules), known))
	return us, us.Find("ann"), token
}

func TestTheLastRuleDecides(t *testing.T) {
	for _, c := range []struct{ rules, runs, shown string }{
		{"", "", "-@all"},
		{"+GET", "get", "-@all +get"},
		{"+@read -keys", "get", "-@all +@read -keys"},
		{"-keys +@read", "get keys", "-@all -keys +@read"},
		{"allcommands -@dangerous", "get set client|id", "+@all -@dangerous"},
		{"+client", "client|id client|list", "-@all +client"},
		{"+get -@string +get", "get", "-@all -@string +get"},
		{"+get +set nocommands", "", "-@all"},
		{"+@all reset", "", "-@all"},
	} {
		_, ann, _ := withAnn(t, c.rules)
		assert.Equal(t, c.runs, runnable(ann), c.rules)
		assert.Equal(t, c.shown, ann.Describe().Commands, c.rules)
	}
}

func TestKeysAndChannels(t *testing.T) {
	us, ann, _ := withAnn(t, "~cart:* &news.*")
	require.NoError(t, ann.MayAccess([]byte("cart:1")))
	require.ErrorIs(t, ann.MayAccess([]byte("user:1")), errKey)
	require.NoError(t, ann.MayUseChannel("news.uk"))
	require.ErrorIs(t, ann.MayUseChannel("chat"), errChannel)
	require.NoError(t, ann.MayUsePattern("news.*"))
	require.ErrorIs(t, ann.MayUsePattern("news.u*"), errChannel)

	require.NoError(t, us.Set("ann", []string{"resetkeys", "allchannels"}, known))
	require.ErrorIs(t, ann.MayAccess([]byte("cart:1")), errKey)
	require.NoError(t, ann.MayUsePattern("news.u*"))
}

func TestABadRuleChangesNothing(t *testing.T) {
	us, _, _ := withAnn(t, "~* &*")
	bobs, err := NewToken("bob", password)
	require.NoError(t, err)
	before := us.Export()
	for _, rule := range []string{
		"", "nopass", ">" + password, ">" + bobs, "#" + hash(password), "<other", "!abc", "!" + hash("other"),
		"+nosuch", "+", "+@nosuch", "+@", "+client|list", "(+get)", "%R~a", "~more", "&more",
	} {
		require.ErrorContains(t, us.Set("ann", []string{"off", "+get", rule}, known), "ERR Error in ACL SETUSER modifier", rule)
	}
	require.Error(t, us.Set("bob", []string{"on", "~two words"}, known))
	require.Error(t, us.Set("two words", nil, known))
	assert.Equal(t, before, us.Export())
}

func TestBuiltInUsers(t *testing.T) {
	us, ann, _ := withAnn(t, "")
	for name, token := range map[string]string{DefaultName: "main", ReadOnlyName: "reader"} {
		u, ok := us.ByToken(token)
		require.True(t, ok)
		assert.Equal(t, name, u.Name())
		got, err := us.RESTToken(name, token)
		require.NoError(t, err)
		assert.Equal(t, token, got)
		require.Error(t, us.Set(name, []string{"off"}, known))
		_, err = us.Delete([]string{"ann", name})
		require.Error(t, err)
	}
	assert.False(t, ann.Deleted())
	assert.Equal(t, "get client|id", runnable(us.Find(ReadOnlyName)))
	_, err := us.Authenticate(DefaultName, "reader")
	require.ErrorIs(t, err, ErrWrongPass)
}

func TestAnEmptyTokenAdmitsNobody(t *testing.T) {
	us := NewUsers("main", "")
	for _, token := range []string{"", encodeToken(ReadOnlyName, "")} {
		_, ok := us.ByToken(token)
		assert.False(t, ok)
	}
	_, err := us.Authenticate(ReadOnlyName, "")
	require.ErrorIs(t, err, ErrWrongPass)
}

func TestTokensFollowTheirUser(t *testing.T) {
	for _, revoke := range []string{"off", "resetpass", "reset", "<" + password, "<" + encodeToken("ann", password), "!" + hash(password)} {
		us, ann, token := withAnn(t, "")
		for _, secret := range []string{password, token} {
			u, err := us.Authenticate("ann", secret)
			require.NoError(t, err)
			require.Same(t, ann, u)
			rest, err := us.RESTToken("ann", secret)
			require.NoError(t, err)
			u, _ = us.ByToken(rest)
			require.Same(t, ann, u)
		}
		for _, wrong := range []string{password, token[1:], token + "A", encodeToken("ann", "other"), encodeToken(DefaultName, password)} {
			_, ok := us.ByToken(wrong)
			require.False(t, ok, wrong)
		}

		require.NoError(t, us.Set("ann", []string{revoke}, known))
		_, ok := us.ByToken(token)
		assert.False(t, ok, revoke)
	}
}

func TestWeakPasswordsGetNoToken(t *testing.T) {
	for _, weak := range []string{"", "secret", "12345678901234", strings.Repeat("a", 100)} {
		_, err := NewToken("ann", weak)
		require.ErrorContains(t, err, "too weak", weak)
	}
}

func TestADeletedUserStaysDeleted(t *testing.T) {
	us, ann, token := withAnn(t, "+@all ~*")
	deleted, err := us.Delete([]string{"ann", "ann", "nobody"})
	require.NoError(t, err)
	assert.Equal(t, 1, deleted)
	require.NoError(t, us.Set("ann", []string{"on", "+@all"}, known))

	assert.True(t, ann.Deleted())
	assert.Empty(t, runnable(ann))
	_, ok := us.ByToken(token)
	assert.False(t, ok)
}

func TestExportAndImport(t *testing.T) {
	us, _, token := withAnn(t, "~a:* ~ &news +@read -keys")
	require.NoError(t, us.Set("", []string{"allkeys", "allchannels", "allcommands"}, known))
	saved := us.Export()
	assert.Equal(t, []string{
		"user  off ~* &* +@all",
		"user ann on #" + hash(password) + " ~ ~a:* resetchannels &news -@all +@read -keys",
	}, saved)

	restarted, stale, _ := withAnn(t, "+@all")
	require.NoError(t, restarted.Import(saved))
	assert.True(t, stale.Deleted())
	assert.Equal(t, saved, restarted.Export())
	ann, ok := restarted.ByToken(token)
	require.True(t, ok)
	assert.Equal(t, "get", runnable(ann))

	require.Error(t, restarted.Import([]string{"ann on"}))
}

func TestEveryCategoryHasAName(t *testing.T) {
	assert.Equal(t, Vector, ParseCategory(CategoryNames[len(CategoryNames)-1]))
	assert.Equal(t, Dangerous, ParseCategory("Dangerous"))
}

func BenchmarkDefaultUser(b *testing.B) {
	u := NewUsers("main", "reader").Default()
	key := []byte("key")
	for b.Loop() {
		if u.MayRun(table[0]) != nil || u.MayAccess(key) != nil {
			b.Fatal("refused")
		}
	}
}

func BenchmarkNewUsers(b *testing.B) {
	for b.Loop() {
		NewUsers("main", "reader")
	}
}

func TestASavedPatternPastTheLimitsStillWorks(t *testing.T) {
	us := NewUsers("token", "read-only")
	pattern := strings.Repeat("?", 2000)
	require.ErrorContains(t, us.Set("ann", []string{"~" + pattern}, nil), "more wildcards")
	require.NoError(t, us.Import([]string{"user ann on ~" + pattern}))
	assert.NoError(t, us.Find("ann").MayAccess(make([]byte, len(pattern))))
	assert.Error(t, us.Find("ann").MayAccess([]byte("short")))
}
