package script

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNumericIDsTakeLittleMemory(t *testing.T) {
	for _, source := range []string{
		`local t = {} t[id] = 7 return t[id]`,
		`local t = {[id] = 7} return t[20270104]`,
		`return rawget(rawset({}, id, 7), id)`,
		`local t = {} table.insert(t, id, 7) return unpack(t, id, id)`,
		`return cmsgpack.unpack(cmsgpack.pack({[id] = 7}))[id]`,
		`return setmetatable({}, {__index = {[id] = 7}})[id]`,
		`local t = setmetatable({[id] = 1}, {__newindex = error}) t[id] = 7 return t[id]`,
		`return next({[id] = true}) - id + 7`,
		`return table.maxn({1, [id] = true}) - id + 7`,
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		reply, err := eval(t, "local id = tonumber('20270104') "+source)
		runtime.ReadMemStats(&after)
		require.NoError(t, err, source)
		assert.Equal(t, ":7\r\n", reply, source)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(2<<20), source)
	}
}

// The model has strings for keys. The indexes straddle the highest that is always in a table's slice.
func TestTablesAgreeWithAModel(t *testing.T) {
	const source = `
		local t, model = {}, {}
		local function put(i, v) t[i], model[tostring(i)] = v, v end
		for i = 1, 1018 do put(i, i) end
		for step = 1, 3000 do
			local i, choice = math.random(1019, 1032), math.random(20)
			if choice <= 12 then put(i, step)
			elseif choice <= 18 then put(i, nil)
			elseif choice == 19 then put(math.random(5) * 1e7, step)
			elseif step % 3 == 0 then
				local seen = {}
				for k, v in pairs(t) do
					assert(model[tostring(k)] == v and not seen[tostring(k)], k)
					seen[tostring(k)] = true
					if k > 1018 and math.random(3) == 1 then put(k, nil) end
				end
				for k in pairs(model) do assert(seen[k], k) end
			end
			for i = 1019, 1032 do assert(t[i] == model[tostring(i)], i) end
			assert(t[#t] and not t[#t + 1], 'the length is no border')
		end

		t = {}
		for i = 3000, 1, -1 do t[i] = i end
		t[3002] = 'last'
		table.insert(t, 1, 'first')
		return {#t, t[#t], #{[1025] = 1, unpack(t, 1, 1024)}}`
	for seed := range uint64(3) {
		reply, err := evalOn(&echoHost{ctx: t.Context(), seed: seed}, 0, source)
		require.NoError(t, err)
		assert.Equal(t, "*3\r\n:3002\r\n$4\r\nlast\r\n:1025\r\n", reply)
	}
}
