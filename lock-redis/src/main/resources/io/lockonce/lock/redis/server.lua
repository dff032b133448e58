-- Tells which server has a key, which a client cannot know behind a proxy.
-- KEYS: the key
-- Reply: {the server's run id, or the key itself if INFO is denied}

local info = redis.pcall('INFO', 'server')
return {type(info) == 'string' and string.match(info, 'run_id:(%w+)') or KEYS[1]}
