package acl

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/fakestash/fakestash/server/internal/unsupported"
	"github.com/fakestash/fakestash/store/glob"
)

// rules is what one user may do. Once a User holds it, it never changes.
type rules struct {
	enabled        bool
	passwords      set // by hash
	keys, channels patterns
	grants         []grant
}

type set map[string]bool

// patterns holds each pattern by its text.
type patterns map[string]*glob.Pattern

func (ps patterns) has(text string) bool { return ps[text] != nil }

func sorted[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// grant allows or denies one command, with its subcommands, or a category. The
// last grant that covers a command decides.
type grant struct {
	allow      bool
	command    string
	categories Category
}

func (g grant) String() string {
	sign := "-"
	if g.allow {
		sign = "+"
	}
	if g.categories != 0 {
		return sign + "@" + g.categories.name()
	}
	return sign + g.command
}

var (
	// deletedRules marks a user as deleted, and allows nothing.
	deletedRules = &rules{}

	anyName    = patterns{"*": glob.Stored("*")}
	everything = []grant{{allow: true, categories: allCategories}}

	// Beyond reads, default_ro gets what stock clients send on connecting.
	readOnlyGrants = func() []grant {
		r := newRules()
		for word := range strings.FieldsSeq(`+@read +@connection +@transaction +@pubsub -@admin -publish -scan -keys
			+eval_ro +evalsha_ro +fcall_ro +command +info +time`) {
			if err := r.restore(word); err != nil {
				panic(err)
			}
		}
		return r.grants
	}()
)

func newRules() *rules { return &rules{passwords: set{}, keys: patterns{}, channels: patterns{}} }

func builtIn(password string, grants []grant) *rules {
	r := &rules{enabled: true, keys: anyName, channels: anyName, grants: grants}
	if password != "" {
		r.passwords = set{hash(password): true}
	}
	return r
}

func (r *rules) clone() *rules {
	return &rules{r.enabled, maps.Clone(r.passwords), maps.Clone(r.keys), maps.Clone(r.channels), slices.Clone(r.grants)}
}

var (
	errSyntax  = errors.New("Syntax error")
	errUnknown = errors.New("Unknown command or category name in ACL")
	errBadHash = errors.New("The password hash must be exactly 64 characters and contain only lowercase hexadecimal characters")

	// ErrNotToken is Upstash's refusal of a password that it did not make.
	ErrNotToken = &unsupported.Error{
		What: "ACL SETUSER with nopass or a chosen password", Text: "A password must be a token that ACL GENTOKEN made for this user",
		Instead: "Make a token with ACL GENTOKEN name, and set it with ACL SETUSER name >token.",
	}
	errSubcommandRule = &unsupported.Error{
		What: "ACL SETUSER with a rule for a subcommand", Text: "Rules for subcommands are not supported",
		Instead: "Allow or deny the whole command, as in +client.",
	}

	errKeyAfterAll = errors.New("Adding a pattern after the * pattern (or the 'allkeys' flag) is not valid and does not " +
		"have any effect. Try 'resetkeys' to start with an empty list of patterns")
	errChannelAfterAll = errors.New("Adding a pattern after the * pattern (or the 'allchannels' flag) is not valid and " +
		"does not have any effect. Try 'resetchannels' to start with an empty list of channels")

	aliases = map[string]string{"allkeys": "~*", "allchannels": "&*", "allcommands": "+@all", "nocommands": "-@all"}
)

// apply follows one rule of ACL SETUSER.
func (r *rules) apply(user, word string, known func(command string) bool) error {
	switch lower := strings.ToLower(word); lower {
	case "on", "off":
		r.enabled = lower == "on"
	case "resetpass":
		clear(r.passwords)
	case "resetkeys":
		clear(r.keys)
	case "resetchannels":
		clear(r.channels)
	case "reset":
		*r = *newRules()
	case "nopass":
		return ErrNotToken
	case "":
		return errSyntax
	default:
		if alias, ok := aliases[lower]; ok {
			word = alias
		}
		return r.applySigned(user, word[0], word[1:], known)
	}
	return nil
}

func (r *rules) applySigned(user string, sign byte, text string, known func(command string) bool) error {
	switch sign {
	case '>':
		owner, password, ok := decodeToken(text)
		if !ok || owner != user {
			return ErrNotToken
		}
		r.passwords[hash(password)] = true
		return nil
	case '#':
		return ErrNotToken
	case '<':
		return r.removePassword(hash(passwordIn(user, text)))
	case '!':
		if !isHash(text) {
			return errBadHash
		}
		return r.removePassword(text)
	case '~', '&':
		pattern, err := glob.Compile(text)
		if err != nil {
			return errors.New(strings.TrimPrefix(err.Error(), "ERR "))
		}
		return r.addPattern(sign, text, pattern)
	case '+', '-':
		return r.addGrant(sign == '+', strings.ToLower(text), known)
	}
	return errSyntax
}

// restore follows one word of a saved user, whose passwords are hashes.
func (r *rules) restore(word string) error {
	if sum, ok := strings.CutPrefix(word, "#"); ok && isHash(sum) {
		r.passwords[sum] = true
		return nil
	}
	if strings.HasPrefix(word, "~") || strings.HasPrefix(word, "&") {
		return r.addPattern(word[0], word[1:], glob.Stored(word[1:]))
	}
	return r.apply("", word, func(string) bool { return true })
}

func (r *rules) removePassword(sum string) error {
	if !r.passwords[sum] {
		return errors.New("The password you are trying to remove from the user does not exist")
	}
	delete(r.passwords, sum)
	return nil
}

// addPattern grants a pattern of keys if the sign is ~, or of channels if it is &.
func (r *rules) addPattern(sign byte, text string, pattern *glob.Pattern) error {
	granted, errAfterAll := r.keys, errKeyAfterAll
	if sign == '&' {
		granted, errAfterAll = r.channels, errChannelAfterAll
	}
	switch {
	case text == "*":
		clear(granted)
	case granted.has("*"):
		return errAfterAll
	case hasSpace(text):
		return errSyntax
	}
	granted[text] = pattern
	return nil
}

func (r *rules) addGrant(allow bool, name string, known func(command string) bool) error {
	g := grant{allow: allow}
	category, isCategory := strings.CutPrefix(name, "@")
	switch {
	case name == "@all":
		g.categories = allCategories
		r.grants = nil
	case isCategory:
		g.categories = ParseCategory(category)
		if g.categories == 0 {
			return errUnknown
		}
	case strings.Contains(name, "|"):
		return errSubcommandRule
	case !known(name):
		return errUnknown
	default:
		g.command = name
	}
	// The new grant overrides any earlier one for the same command or category. Dropping that one
	// keeps the list from growing without bound.
	r.grants = append(slices.DeleteFunc(r.grants, func(old grant) bool {
		return old.command == g.command && old.categories == g.categories
	}), g)
	return nil
}
