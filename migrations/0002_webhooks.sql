-- An endpoint is a consumer of the feed: it has had every event up to `position` that is one of its `types`.
create table webhooks (
    id text collate "C" primary key,
    url text not null,
    secret text not null,
    types json not null,
    -- Null while it is enabled.
    disabled_reason text,
    position bigint not null,
    missed bigint not null default 0,
    attempts bigint not null default 0,
    failures integer not null default 0,
    failing_since timestamptz,
    -- No worker claims it before this time: the end of a lease, or of the wait after a failure.
    due_at timestamptz not null default now(),
    -- Only the worker that drew this number may record a turn.
    lease bigint,
    created_at timestamptz not null default now()
);
create sequence webhook_leases;

-- The newest attempts of each endpoint.
create table webhook_attempts (
    webhook text collate "C" not null references webhooks on delete cascade,
    number bigint not null,
    attempt json not null,
    primary key (webhook, number)
);
