// Package event names the ways in which a key changes, as keyspace notifications do.
package event

// Event is one way in which a key changes.
type Event = *description

type description struct {
	Name  string
	Class byte // its letter in notify-keyspace-events
	Does  Effect
}

// Effect is what WATCH and the report need to know of an event.
type Effect uint8

// The effects.
const (
	Changes      Effect = iota
	Appends             // lengthens a list or stream
	Drains              // takes from a list or stream
	ManagesGroup        // leaves a stream's entries alone
)

// Silent is a change that is stored, but tells no WATCH, waiter or subscriber.
var Silent = &description{}

// The events.
var (
	Del        = &description{"del", 'g', Changes}
	Expire     = &description{"expire", 'g', Changes}
	Persist    = &description{"persist", 'g', Changes}
	RenameFrom = &description{"rename_from", 'g', Changes}
	RenameTo   = &description{"rename_to", 'g', Changes}
	CopyTo     = &description{"copy_to", 'g', Changes}
	Restore    = &description{"restore", 'g', Changes}

	Expired = &description{"expired", 'x', Changes}
	Evicted = &description{"evicted", 'e', Changes}
	New     = &description{"new", 'n', Changes}
	KeyMiss = &description{"keymiss", 'm', Changes}

	Set         = &description{"set", '$', Changes}
	SetRange    = &description{"setrange", '$', Changes}
	SetBit      = &description{"setbit", '$', Changes}
	Append      = &description{"append", '$', Changes}
	IncrBy      = &description{"incrby", '$', Changes}
	IncrByFloat = &description{"incrbyfloat", '$', Changes}
	PFAdd       = &description{"pfadd", '$', Changes}

	LPush   = &description{"lpush", 'l', Appends}
	RPush   = &description{"rpush", 'l', Appends}
	LPop    = &description{"lpop", 'l', Drains}
	RPop    = &description{"rpop", 'l', Drains}
	LInsert = &description{"linsert", 'l', Appends}
	LRem    = &description{"lrem", 'l', Drains}
	LSet    = &description{"lset", 'l', Changes}
	LTrim   = &description{"ltrim", 'l', Changes}

	SAdd        = &description{"sadd", 's', Changes}
	SRem        = &description{"srem", 's', Changes}
	SPop        = &description{"spop", 's', Changes}
	SDiffStore  = &description{"sdiffstore", 's', Changes}
	SInterStore = &description{"sinterstore", 's', Changes}
	SUnionStore = &description{"sunionstore", 's', Changes}

	HSet         = &description{"hset", 'h', Changes}
	HDel         = &description{"hdel", 'h', Changes}
	HIncrBy      = &description{"hincrby", 'h', Changes}
	HIncrByFloat = &description{"hincrbyfloat", 'h', Changes}
	HExpire      = &description{"hexpire", 'h', Changes}
	HExpired     = &description{"hexpired", 'h', Changes}
	HPersist     = &description{"hpersist", 'h', Changes}

	ZAdd             = &description{"zadd", 'z', Changes}
	ZIncr            = &description{"zincr", 'z', Changes}
	ZRem             = &description{"zrem", 'z', Changes}
	ZPopMin          = &description{"zpopmin", 'z', Changes}
	ZPopMax          = &description{"zpopmax", 'z', Changes}
	ZRemRangeByRank  = &description{"zremrangebyrank", 'z', Changes}
	ZRemRangeByScore = &description{"zremrangebyscore", 'z', Changes}
	ZRemRangeByLex   = &description{"zremrangebylex", 'z', Changes}
	ZDiffStore       = &description{"zdiffstore", 'z', Changes}
	ZInterStore      = &description{"zinterstore", 'z', Changes}
	ZUnionStore      = &description{"zunionstore", 'z', Changes}
	ZRangeStore      = &description{"zrangestore", 'z', Changes}
	GeoRadiusStore   = &description{"georadiusstore", 'z', Changes}
	GeoSearchStore   = &description{"geosearchstore", 'z', Changes}

	XAdd                 = &description{"xadd", 't', Appends}
	XDel                 = &description{"xdel", 't', Drains}
	XTrim                = &description{"xtrim", 't', Changes}
	XGroupCreate         = &description{"xgroup-create", 't', ManagesGroup}
	XGroupDestroy        = &description{"xgroup-destroy", 't', ManagesGroup}
	XGroupSetID          = &description{"xgroup-setid", 't', ManagesGroup}
	XGroupCreateConsumer = &description{"xgroup-createconsumer", 't', ManagesGroup}
	XGroupDelConsumer    = &description{"xgroup-delconsumer", 't', ManagesGroup}

	ARSet      = &description{"arset", 'a', Changes}
	ARMSet     = &description{"armset", 'a', Changes}
	ARDel      = &description{"ardel", 'a', Changes}
	ARDelRange = &description{"ardelrange", 'a', Changes}
	ARInsert   = &description{"arinsert", 'a', Changes}
	ARRing     = &description{"arring", 'a', Changes}
	ARSeek     = &description{"arseek", 'a', Changes}

	// These have no class, so no subscriber hears of them.
	VectorCreate = &description{"vector.create", 0, Changes}
	VectorAdd    = &description{"vector.add", 0, Changes}
	VectorDel    = &description{"vector.del", 0, Changes}
	SearchCreate = &description{"search.create", 0, Changes}

	JSONSet       = &description{"json.set", 'd', Changes}
	JSONMSet      = &description{"json.mset", 'd', Changes}
	JSONMerge     = &description{"json.merge", 'd', Changes}
	JSONDel       = &description{"json.del", 'd', Changes}
	JSONClear     = &description{"json.clear", 'd', Changes}
	JSONToggle    = &description{"json.toggle", 'd', Changes}
	JSONStrAppend = &description{"json.strappend", 'd', Changes}
	JSONNumIncrBy = &description{"json.numincrby", 'd', Changes}
	JSONNumMultBy = &description{"json.nummultby", 'd', Changes}
	JSONArrAppend = &description{"json.arrappend", 'd', Changes}
	JSONArrInsert = &description{"json.arrinsert", 'd', Changes}
	JSONArrPop    = &description{"json.arrpop", 'd', Changes}
	JSONArrTrim   = &description{"json.arrtrim", 'd', Changes}
)
