#!lua
-- Every operation on the state, each one atomic. ARGV[1] names it.
-- With the first line, a server that is full or read-only refuses reads too, so nothing is published that it cannot store.
local epoch_key, entries, results, counts = unpack(KEYS)
local LEASE_SECONDS = 15

-- An epoch names one complete copy of the state. It starts with the server's run id, because a server that restarted
-- or took over may hold an old snapshot. While it is being rebuilt it has a time to live.
local run_id = string.match(redis.call('INFO', 'server'), 'run_id:(%x+)')
local epoch = redis.call('GET', epoch_key)
if epoch and string.sub(epoch, 1, #run_id) ~= run_id then epoch = false end
local rebuilding = epoch and redis.call('TTL', epoch_key) >= 0

local operations = {}

-- ids... -> epoch, rebuilding, summaries, results
function operations.read()
  if #ARGV == 1 then return { epoch, rebuilding, {}, {} } end
  return { epoch, rebuilding, redis.call('HMGET', entries, unpack(ARGV, 2)), redis.call('HMGET', results, unpack(ARGV, 2)) }
end

-- epoch, (id, summary, result)... -> the ids that changed since they were read, or nil if the epoch is over
function operations.write()
  if ARGV[2] ~= epoch then return false end
  if rebuilding then redis.call('EXPIRE', epoch_key, LEASE_SECONDS) end
  local conflicts, changes = {}, {}
  for i = 3, #ARGV, 3 do
    local id, summary, result = ARGV[i], ARGV[i + 1], ARGV[i + 2]
    local stored = redis.call('HGET', entries, id)
    local old, new = stored and cjson.decode(stored) or { 0, {} }, cjson.decode(summary)
    if new[1] == old[1] + 1 then
      for _, code in ipairs(old[2]) do changes[code] = (changes[code] or 0) - 1 end
      for _, code in ipairs(new[2]) do changes[code] = (changes[code] or 0) + 1 end
      redis.call('HSET', entries, id, summary)
      if result == '' then redis.call('HDEL', results, id) else redis.call('HSET', results, id, result) end
    else
      table.insert(conflicts, id)
    end
  end
  for code, change in pairs(changes) do
    if change ~= 0 and redis.call('HINCRBY', counts, code, change) == 0 then redis.call('HDEL', counts, code) end
  end
  return conflicts
end

-- a random suffix -> a new, empty epoch to rebuild, or nil if there is one already
function operations.begin()
  if epoch then return false end
  redis.call('SET', epoch_key, run_id .. ARGV[2], 'EX', LEASE_SECONDS)
  redis.call('UNLINK', entries, results, counts)
  return run_id .. ARGV[2]
end

-- epoch -> whether it is now complete
function operations.finish()
  return ARGV[2] == epoch and redis.call('PERSIST', epoch_key)
end

return operations[ARGV[1]]()
