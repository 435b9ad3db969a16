#!lua
-- Every operation on the state, each one atomic. ARGV[1] names it.
-- With the first line, a server that is full or read-only refuses reads too, so nothing is published that it cannot store.
local generation_key, summaries, results, counts, sizes, held = unpack(KEYS)
local LEASE_SECONDS = 15
local READ_BYTES = 8000000

local function measure()
  return redis.call('HLEN', summaries) .. ' ' .. redis.call('HLEN', results) .. ' ' .. redis.call('HLEN', counts)
end

-- A generation names one complete copy of the state. While it is being rebuilt, its key has a time to live.
-- It ends when the server restarts or takes over, since that may hold an old snapshot: its name starts with the run id.
-- It also ends when a hash is not the size that we left it, as after an eviction.
local run_id = string.match(redis.call('INFO', 'server'), 'run_id:(%x+)')
local generation = redis.call('GET', generation_key)
if generation and string.sub(generation, 1, #run_id) ~= run_id then generation = false end
if generation and redis.call('GET', sizes) ~= measure() then generation = false end
local rebuilding = generation and redis.call('TTL', generation_key) >= 0

-- A summary is: version, codes, position, correction, the correction's position.
local NO_SUMMARY = { 0, {}, cjson.null, cjson.null, cjson.null }

local function read_summary(id)
  local stored = redis.call('HGET', summaries, id)
  return stored and cjson.decode(stored) or NO_SUMMARY
end

local count_changes = {}

local function count(codes, change)
  for i = 1, #codes do count_changes[codes[i]] = (count_changes[codes[i]] or 0) + change end
end

local function save_counts_and_sizes()
  for code, change in pairs(count_changes) do
    if change ~= 0 and redis.call('HINCRBY', counts, code, change) == 0 then redis.call('HDEL', counts, code) end
  end
  if generation then redis.call('SET', sizes, measure()) end
end

local function erase(id)
  redis.call('HDEL', results, id)
  redis.call('HDEL', held, id)
  return redis.call('HDEL', summaries, id)
end

local operations = {}

-- ids... -> generation, rebuilding, summaries, results. Only those of the first ids, if all would take too many bytes.
function operations.read()
  if #ARGV == 1 then return { generation, rebuilding, {}, {} } end
  local found_summaries = redis.call('HMGET', summaries, unpack(ARGV, 2))
  local found_results, bytes = {}, 0
  for i, summary in ipairs(found_summaries) do
    if bytes > READ_BYTES then break end
    found_results[i] = summary and redis.call('HGET', results, ARGV[i + 1])
    bytes = bytes + #(found_results[i] or '')
  end
  return { generation, rebuilding, found_summaries, found_results }
end

-- generation, (id, summary, result)... -> the ids that changed since they were read, or nil if the generation is over
function operations.write()
  if ARGV[2] ~= generation then return false end
  if rebuilding then redis.call('EXPIRE', generation_key, LEASE_SECONDS) end
  local conflicts = {}
  for i = 3, #ARGV, 3 do
    local id, summary, result = ARGV[i], ARGV[i + 1], ARGV[i + 2]
    local old, new = read_summary(id), cjson.decode(summary)
    if new[1] == old[1] + 1 then
      count(old[2], -1)
      count(new[2], 1)
      if result == '' and new[3] == cjson.null and new[5] == cjson.null then
        erase(id)
      else
        redis.call('HSET', summaries, id, summary)
        if result == '' then redis.call('HDEL', results, id) else redis.call('HSET', results, id, result) end
        -- No result on Kafka says what such a correction meant when it came, so `held` outlives the generation.
        if result == '' and new[4] ~= cjson.null then
          redis.call('HSET', held, id, summary)
        elseif old[4] ~= cjson.null then
          redis.call('HDEL', held, id)
        end
      end
    else
      table.insert(conflicts, id)
    end
  end
  save_counts_and_sizes()
  return conflicts
end

-- ids... -> how many of them were known
function operations.forget()
  local known = 0
  for i = 2, #ARGV do
    count(read_summary(ARGV[i])[2], -1)
    known = known + erase(ARGV[i])
  end
  save_counts_and_sizes()
  if rebuilding then redis.call('DEL', generation_key) end -- That rebuild may stop short of the ids' tombstones.
  return known
end

-- a random suffix -> a new, empty generation to rebuild, or nil if there is one already
function operations.begin()
  if generation then return false end
  redis.call('SET', generation_key, run_id .. ARGV[2], 'EX', LEASE_SECONDS)
  redis.call('UNLINK', summaries, results, counts)
  redis.call('SET', sizes, measure())
  return run_id .. ARGV[2]
end

-- generation -> whether it is now complete
function operations.finish()
  return ARGV[2] == generation and redis.call('PERSIST', generation_key)
end

return operations[ARGV[1]]()
