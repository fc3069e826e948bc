-- One sale's admission. Every change is one call of this script, and every key is in one cluster slot.
--
-- "supply" is the SKU's available stock plus what the sale's orders hold, so neither an order nor its cancelling
-- changes it, and it can be copied from the database at any moment. What is free is supply less "claimed".
local state = KEYS[1]    -- hash: epoch, ready, supply, claimed, cursor, compare_at
local claims = KEYS[2]   -- hash: order -> "QUANTITY USER"
local taken = KEYS[3]    -- hash: user -> units claimed
local holds = KEYS[4]    -- sorted set: claims not yet known to be in the database, by when to ask it
local spent = KEYS[5]    -- set: orders that exist and claim nothing, being cancelled or older than the sale
local stream = KEYS[6]   -- stream: queued orders
local entries = KEYS[7]  -- hash: order -> its entry in the stream
local refusals = KEYS[8] -- hash: queued order -> why the database refused it
local leases = KEYS[9]   -- sorted set: consumers, by when they count as dead

local call = redis.call

local function parse(claim)
  local quantity, user = string.match(claim, '^(%d+) (.*)$')
  return tonumber(quantity), user
end

local function count(claim, sign)
  local quantity, user = parse(claim)
  call('HINCRBY', state, 'claimed', sign * quantity)
  if call('HINCRBY', taken, user, sign * quantity) == 0 then call('HDEL', taken, user) end
end

-- Gives back what an order claims, once however often it is called.
local function release(order)
  local claim = call('HGET', claims, order)
  if claim then
    count(claim, -1)
    call('HDEL', claims, order)
  end
  call('ZREM', holds, order)
  return claim
end

-- Gives an order's request while it is in the stream.
local function waiting(order)
  local id = call('HGET', entries, order)
  local entry = id and call('XRANGE', stream, id, id)[1]
  return entry and entry[2][2]
end

local op = {}

-- Checks and takes the stock and the user's allowance. With a request, it queues that too.
function op.take(order, claim, limit, closed, ask_at, request)
  local s = call('HMGET', state, 'ready', 'supply', 'claimed')
  if not s[1] then return {'not_ready'} end
  if call('SISMEMBER', spent, order) == 1 then return {'exists'} end
  if call('HEXISTS', claims, order) == 0 then
    local quantity, user = parse(claim)
    if closed ~= '' then return {closed} end
    if (call('HGET', taken, user) or 0) + quantity > tonumber(limit) then return {'user_limit_exceeded'} end
    if s[2] - (s[3] or 0) < quantity then return {'sold_out'} end
    call('HSET', claims, order, claim)
    call('HDEL', refusals, order)
    count(claim, 1)
  elseif not call('ZSCORE', holds, order) then
    return {'exists'}
  end
  call('ZADD', holds, ask_at, order)
  if request == '' then return {'held'} end
  local first = waiting(order)
  if first and first ~= request then return {'id_reused'} end
  if not first then call('HSET', entries, order, call('XADD', stream, '*', 'order', request)) end
  return {'queued'}
end

-- Ends a hold that made no order. A doubt brings the next comparison forward.
function op.give_back(order, doubt)
  if call('ZSCORE', holds, order) and not waiting(order) then release(order) end
  if doubt ~= '' then call('HDEL', state, 'compare_at') end
  return {}
end

function op.end_hold(order)
  call('ZADD', holds, 'XX', 0, order)
  return {}
end

-- Takes pairs of an order and what the database says of it, and counts those that Redis had wrong.
function op.record(now, ...)
  local facts, wrong = {...}, 0
  for i = 1, #facts, 2 do
    local order, fact = facts[i], facts[i + 1]
    if fact == 'spent' then
      release(order)
      call('SADD', spent, order)
    elseif fact == 'absent' then -- after its hold ran out; it may have been renewed since
      local ask_at = call('ZSCORE', holds, order)
      if ask_at and tonumber(ask_at) <= tonumber(now) and not waiting(order) then release(order) end
    elseif fact == 'forget' then
      call('SREM', spent, order)
      if not call('ZSCORE', holds, order) and release(order) then wrong = wrong + 1 end
    elseif call('SISMEMBER', spent, order) == 0 then -- cancelling is final, so it outranks a late claim
      if release(order) ~= fact then wrong = wrong + 1 end
      call('HSET', claims, order, fact)
      count(fact, 1)
    end
  end
  return {tostring(wrong)}
end

-- Gives the epoch, the cursor, and the holds that have run out; or nothing until the sale is built.
function op.start_follow(now)
  local s = call('HMGET', state, 'ready', 'epoch', 'cursor')
  if not s[1] then return {} end
  return {s[2], s[3], unpack(call('ZRANGEBYSCORE', holds, '-inf', now, 'LIMIT', 0, 1000))}
end

-- The epoch is another if Redis was emptied since the caller started.
function op.end_follow(epoch, cursor, supply, keep_seconds)
  if call('HGET', state, 'epoch') ~= epoch then return {} end
  call('HSET', state, 'ready', 1, 'cursor', cursor, 'supply', supply)
  for _, key in ipairs(KEYS) do call('EXPIRE', key, keep_seconds) end
  return {}
end

-- Gives the epoch, whether the sale is built, and pairs as op.record takes them; or nothing if it is not time.
function op.start_compare(now, next_at, new_epoch)
  local s = call('HMGET', state, 'ready', 'compare_at')
  if s[1] and tonumber(s[2] or 0) > tonumber(now) then return {} end
  call('HSETNX', state, 'epoch', new_epoch)
  call('HSET', state, 'compare_at', next_at)
  local known, all = {call('HGET', state, 'epoch'), s[1] or ''}, call('HGETALL', claims)
  for i = 1, #all, 2 do
    if not call('ZSCORE', holds, all[i]) then known[#known + 1], known[#known + 2] = all[i], all[i + 1] end
  end
  for _, order in ipairs(call('SMEMBERS', spent)) do known[#known + 1], known[#known + 2] = order, 'spent' end
  return known
end

-- Sums the claims again, and counts the totals that were wrong.
function op.recount()
  local claimed, users, wrong = 0, {}, 0
  for _, user in ipairs(call('HKEYS', taken)) do users[user] = 0 end
  for _, claim in ipairs(call('HVALS', claims)) do
    local quantity, user = parse(claim)
    claimed, users[user] = claimed + quantity, (users[user] or 0) + quantity
  end
  local function correct(key, field, units)
    if tonumber(call('HGET', key, field) or 0) ~= units then
      call('HSET', key, field, units)
      wrong = wrong + 1
    end
  end
  correct(state, 'claimed', claimed)
  for user, units in pairs(users) do correct(taken, user, units) end
  return {tostring(wrong)}
end

-- Gives a consumer its unfinished entries, a dead consumer's among them, or else new ones. Each is an entry's id,
-- its request, and its refusal if it was decided before.
function op.consume(consumer, now, lease_until, size)
  if call('XLEN', stream) == 0 then return {} end
  redis.pcall('XGROUP', 'CREATE', stream, 'servers', 0) -- it fails if the group is there
  call('ZADD', leases, lease_until, consumer)
  for _, dead in ipairs(call('ZRANGEBYSCORE', leases, '-inf', now)) do
    local left = call('XPENDING', stream, 'servers', '-', '+', size, dead)
    for _, entry in ipairs(left) do call('XCLAIM', stream, 'servers', consumer, 0, entry[1], 'JUSTID') end
    if #left == 0 then
      call('XGROUP', 'DELCONSUMER', stream, 'servers', dead)
      call('ZREM', leases, dead)
    end
  end
  local work = {}
  for _, from in ipairs({'0', '>'}) do
    local read = call('XREADGROUP', 'GROUP', 'servers', consumer, 'COUNT', size, 'STREAMS', stream, from)
    for _, entry in ipairs(read and read[1][2] or {}) do
      if entry[2] then
        local request = entry[2][2]
        for _, part in ipairs({entry[1], request, call('HGET', refusals, cjson.decode(request).order_id) or ''}) do work[#work + 1] = part end
      else -- deleted from outside
        call('XACK', stream, 'servers', entry[1])
      end
    end
    if #work > 0 then break end
  end
  return work
end

function op.refuse(order, refusal)
  call('HSET', refusals, order, refusal)
  return {}
end

function op.acknowledge(order, entry)
  call('XACK', stream, 'servers', entry)
  call('XDEL', stream, entry)
  if call('HGET', entries, order) == entry then call('HDEL', entries, order) end
  return {}
end

-- Gives "queued", a refusal, or "".
function op.poll(order)
  return {waiting(order) and 'queued' or call('HGET', refusals, order) or ''}
end

return op[ARGV[1]](unpack(ARGV, 2))
