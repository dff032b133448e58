-- ARGV: what stands for the owner, the text, retention
-- Reply: {1}
-- Deletes only if it must: after any write, a server that is out of memory would accept the note too.
if redis.call('TYPE', key).ok == 'string' then
  redis.call('DEL', key)
end
redis.call('HSET', key, 'format', 1, 'owner', ARGV[1], 'fingerprint', ARGV[1], 'user', ARGV[1], 'result', ARGV[2])
redis.call('PERSIST', key)
keep_hash_for(ARGV[3])
return {1}
