SELECT format('trigger %s on %s', tgname, relname), 'is disabled'
FROM pg_trigger JOIN pg_class ON pg_class.oid = tgrelid
WHERE relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = 'orders'::regclass) AND tgenabled IN ('D', 'R')
