-- Writes queue behind a wait for a table's lock, so give up soon. Earmark tries again.
set local lock_timeout = '1s';

-- A published table needs a replica identity to be updated or deleted from. Every other table has a primary key, which
-- here would cost each commit two more index entries. This costs nothing unless wal_level is logical.
alter table outbox replica identity full;

-- Written only for the sake of a commit. There are several rows so that processes seldom wait for each other.
create table heartbeats (
    slot integer primary key,
    at timestamptz not null
) with (fillfactor = 20);

-- Makes the transaction one whose commit is flushed, and waits for the synchronous standby if there is one.
create function commit_heartbeat() returns void language plpgsql set lock_timeout = '2s' as $$
begin
    if current_setting('synchronous_commit') = 'off' then
        perform set_config('synchronous_commit', 'on', true);
    end if;
    -- Only a warning says that the wait was cancelled.
    perform set_config('client_min_messages', 'warning', true);
    insert into heartbeats values (pg_backend_pid() % 64, now()) on conflict (slot) do update set at = excluded.at;
end $$;
