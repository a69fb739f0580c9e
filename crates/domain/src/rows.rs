use std::{
    collections::{BTreeMap, HashMap},
    hash::Hash,
};

/// Loaded rows, and which of them have been written since.
#[derive(Debug, Clone)]
pub struct Rows<K, V> {
    rows: HashMap<K, V>,
    /// True for a row that was not there when the book was loaded. Sorted, which is the order of locking.
    written: BTreeMap<K, bool>,
}

impl<K, V> Default for Rows<K, V> {
    fn default() -> Self {
        Self { rows: HashMap::new(), written: BTreeMap::new() }
    }
}

impl<K: Clone + Ord + Hash, V> Rows<K, V> {
    pub fn load(&mut self, key: K, row: V) {
        self.rows.insert(key, row);
    }

    pub fn get(&self, key: &K) -> Option<&V> {
        self.rows.get(key)
    }

    pub fn values(&self) -> impl Iterator<Item = &V> {
        self.rows.values()
    }

    pub(crate) fn put(&mut self, key: &K, row: V) {
        let is_new = self.rows.insert(key.clone(), row).is_none();
        self.written.entry(key.clone()).or_insert(is_new);
    }

    pub(crate) fn is_written(&self, key: &K) -> bool {
        self.written.contains_key(key)
    }

    /// For a row that is here, and too large to copy for each change.
    pub(crate) fn edit(&mut self, key: &K) -> &mut V {
        self.written.entry(key.clone()).or_insert(false);
        self.rows.get_mut(key).expect("only a row that is here is edited")
    }

    pub(crate) fn edit_or_default(&mut self, key: &K) -> &mut V
    where
        V: Default,
    {
        if !self.rows.contains_key(key) {
            self.put(key, V::default());
        }
        self.edit(key)
    }

    /// The written rows that are new, or those that are not.
    pub fn written(&self, new: bool) -> impl Iterator<Item = (&K, &V)> {
        self.written.iter().filter(move |(_, is_new)| **is_new == new).map(|(key, _)| (key, &self.rows[key]))
    }

    pub fn all_written(&self) -> impl Iterator<Item = (&K, &V)> {
        self.written.keys().map(|key| (key, &self.rows[key]))
    }
}
