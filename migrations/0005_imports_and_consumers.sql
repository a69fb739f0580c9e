-- Which location each label in an import's file stood for, so that the file can be replayed after a rename. A row is
-- written before the import commits, and counts only if the receipt has its fingerprint.
create table import_labels (
    id text collate "C" not null,
    fingerprint bigint not null,
    labels json not null,
    primary key (id, fingerprint)
);

-- What a consumer remembers between turns besides its position, as JSON.
alter table consumers add column notes text;

-- The endpoints that chose the CloudEvents media type. Not a column, because an older release reads `webhooks.*`.
create table cloudevents_webhooks (
    webhook text collate "C" primary key references webhooks on delete cascade
);
