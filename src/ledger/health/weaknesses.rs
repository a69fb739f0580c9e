//! The server's settings that weaken a promise. A weak `synchronous_commit` is none, since Earmark raises it for itself.

#[derive(sqlx::FromRow)]
pub(super) struct Settings {
    fsync: bool,
    /// Neon turns `fsync` off by design: a commit is durable once its storage service has it.
    is_neon: bool,
    full_page_writes: bool,
    autovacuum: bool,
    names_a_standby: bool,
    has_replicas: bool,
}

impl Settings {
    pub fn weaknesses(&self) -> Vec<&'static str> {
        let checks = [
            (
                !self.fsync && !self.is_neon,
                "Postgres does not flush its writes, so a power cut can lose 201s; set fsync = on",
            ),
            (
                self.fsync && !self.full_page_writes,
                "A power cut can corrupt Postgres, unless its storage never tears a page; set full_page_writes = on",
            ),
            (!self.autovacuum, "Postgres does not vacuum, so writes will slow down; set autovacuum = on"),
            (
                self.has_replicas && !self.names_a_standby,
                "No replica of Postgres is synchronous, so a failover can lose 201s; set synchronous_standby_names",
            ),
        ];
        checks.into_iter().filter_map(|(is_weak, warning)| is_weak.then_some(warning)).collect()
    }
}
