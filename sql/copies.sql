-- A copy of the database must neither call the original's webhooks nor use its Redis. So each endpoint has a home, the
-- database in which it was last enabled, and the ledger has one too.

-- The same on a standby, and different wherever a dump is restored or `recognize_address` has found a copy. Some
-- providers withhold the cluster's identifier.
create or replace function this_database() returns text language plpgsql stable as $$
declare
    cluster text := '';
begin
    if has_function_privilege('pg_control_system()', 'execute') then
        select system_identifier into cluster from pg_control_system();
    end if;
    return cluster || '/' || (select oid from pg_database where datname = current_database())
        || coalesce((select copy_mark from ledger), '');
end $$;

-- From the inside, a copy of the files looks just like a promoted standby. Only its address tells them apart, so the
-- ledger lists those by which its processes have reached it. `ours` are the hosts of this process's DATABASE_URL.
--
-- A new address is taken for the same database if the URL also has a known one, or if the server has been running
-- since a process last came by, as when a pooler is put in front of it. Otherwise this is a copy, and gets a new mark.
create or replace function recognize_address(ours text[]) returns void language sql as $$
    update ledger set server_started_at = pg_postmaster_start_time(), (copy_mark, addresses) = (
        select case when is_same then copy_mark else '/' || gen_random_uuid() end,
               array(select distinct unnest(case when is_same then addresses || ours else ours end))
        from (select addresses is null or addresses && ours or server_started_at = pg_postmaster_start_time()) its(is_same));
$$;
