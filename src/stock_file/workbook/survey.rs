//! Goes through a workbook's archive before calamine opens it: refuses what is past a limit, and works out how much
//! memory reading it takes.
//!
//! Sheets are streamed, but calamine keeps the other parts that it reads. It makes a struct of each element of those, so
//! their size in bytes says little: `<si/>` is 5 bytes in the file, and 24 in memory.

use std::io::{self, BufReader, Cursor, Read};

use quick_xml::events::Event;
use zip::ZipArchive;

use super::{MAX_UNPACKED, not_xlsx};
use crate::stock_file::Unreadable;

const MAX_PARTS: usize = 10_000;
const PART_SIGNATURE: &[u8] = b"PK\x01\x02";
/// Its entry in the zip crate's directory and in calamine's, besides its name.
const MEMORY_PER_PART: usize = 1 << 10;
/// A part that is streamed is counted by its size if it is no larger than this, or has a cell that is.
const SMALL_PART: u64 = 2 << 20;

/// The parts that calamine keeps, by how their names end.
struct Kept {
    endings: &'static [&'static str],
    /// Begins a sentence.
    unpacks: &'static str,
    max_bytes: u64,
    /// The element of which it keeps a list. Any, if this is empty.
    entry: &'static str,
    max_entries: usize,
    /// With room for the list to double.
    memory_per_entry: usize,
    /// Whether each entry gets its own copy of what another element says, as a style does of its font and its format.
    copies_elements: bool,
}

const KEPT: [Kept; 3] = [
    Kept {
        endings: &["sharedstrings.xml"],
        unpacks: "the workbook's text unpacks",
        max_bytes: 64 << 20,
        entry: "si",
        max_entries: 4_000_000,
        memory_per_entry: 72,
        copies_elements: false,
    },
    Kept {
        endings: &["styles.xml"],
        unpacks: "the workbook's styles unpack",
        max_bytes: 4 << 20,
        entry: "",
        max_entries: 500_000,
        memory_per_entry: 512,
        copies_elements: true,
    },
    Kept {
        endings: &["workbook.xml", ".rels"],
        unpacks: "the workbook's list of sheets and names unpacks",
        max_bytes: 16 << 20,
        entry: "",
        max_entries: 500_000,
        memory_per_entry: 256,
        copies_elements: true,
    },
];

/// `may_go_on` is told the memory that has been found to be needed so far.
pub fn memory_to_read(bytes: &[u8], mut may_go_on: impl FnMut(usize) -> bool) -> Result<usize, Unreadable> {
    let mut go_on_with = |memory| if may_go_on(memory) { Ok(memory) } else { Err(Unreadable::stopped()) };
    // Opening the archive lists its parts, so they are counted first.
    let parts = bytes.windows(PART_SIGNATURE.len()).filter(|window| *window == PART_SIGNATURE).count();
    if parts > MAX_PARTS {
        return Err(too_large(&format!("the workbook has over {MAX_PARTS} parts")));
    }
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(not_xlsx)?;
    let (kinds, mut memory) = check_declared_sizes(&mut archive)?;
    memory = go_on_with(memory + parts * MEMORY_PER_PART)?;

    let (mut entries, mut for_a_sheet) = (KEPT.map(|_| 0), 0);
    for (index, kind) in kinds.into_iter().enumerate() {
        let mut part = archive.by_index(index).map_err(not_xlsx)?;
        let size = part.size();
        match kind {
            Some(kind) => memory += KEPT[kind].memory_of_entries(&mut part, &mut entries[kind])?,
            None => for_a_sheet = memory_to_stream(&mut part, size).max(for_a_sheet),
        }
        // A part's checksum is tested at its end, which calamine stops short of.
        io::copy(&mut part, &mut io::sink()).map_err(not_xlsx)?;
        go_on_with(memory + for_a_sheet)?;
    }
    Ok(memory + for_a_sheet)
}

/// The zip crate holds each part to its declared size, so one that is too large is refused without being unpacked.
/// Gives each part's place in `KEPT`, and the memory for their text.
fn check_declared_sizes(archive: &mut ZipArchive<Cursor<&[u8]>>) -> Result<(Vec<Option<usize>>, usize), Unreadable> {
    let (mut kinds, mut kept, mut whole) = (Vec::new(), KEPT.map(|_| 0), 0_u64);
    for index in 0..archive.len() {
        let part = archive.by_index_raw(index).map_err(not_xlsx)?;
        whole = whole.saturating_add(part.size());
        if whole > MAX_UNPACKED {
            return Err(too_large(&format!("the workbook unpacks to over {} MiB", MAX_UNPACKED >> 20)));
        }
        let name = part.name_raw().to_ascii_lowercase();
        let kind = KEPT.iter().position(|kept| kept.endings.iter().any(|ending| name.ends_with(ending.as_bytes())));
        if let Some(kind) = kind {
            let Kept { unpacks, max_bytes, .. } = KEPT[kind];
            kept[kind] += part.size();
            if kept[kind] > max_bytes {
                return Err(too_large(&format!("{unpacks} to over {} MiB", max_bytes >> 20)));
            }
        }
        kinds.push(kind);
    }
    Ok((kinds, kept.iter().sum::<u64>() as usize))
}

/// Any other part may be a sheet. That takes little more than its longest cell, which in a strange one is all of it.
fn memory_to_stream(part: impl Read, size: u64) -> usize {
    3 * if size > SMALL_PART && has_only_small_cells(part) { SMALL_PART } else { size } as usize
}

/// False too if it is no XML.
fn has_only_small_cells(part: impl Read) -> bool {
    let (mut xml, mut buffer) = (quick_xml::Reader::from_reader(BufReader::new(part).take(SMALL_PART)), Vec::new());
    let mut is_in_cell = false;
    loop {
        buffer.clear();
        match xml.read_event_into(&mut buffer) {
            Ok(Event::Start(element)) if element.local_name().as_ref() == "c" => is_in_cell = true,
            Ok(Event::End(element)) if element.local_name().as_ref() == "c" => is_in_cell = false,
            Err(_) => return false,
            _ if xml.get_ref().limit() == 0 => return false,
            Ok(Event::Eof) => return true,
            Ok(_) => {}
        }
        if !is_in_cell {
            xml.get_mut().set_limit(SMALL_PART);
        }
    }
}

impl Kept {
    /// Adds the part's entries to `all_entries`.
    fn memory_of_entries(&self, part: impl Read, all_entries: &mut usize) -> Result<usize, Unreadable> {
        let (mut xml, mut buffer) = (quick_xml::Reader::from_reader(BufReader::new(part)), Vec::new());
        // As lenient as calamine is.
        xml.config_mut().check_end_names = false;
        let (mut entries, mut longest_element, mut is_root) = (0, 0, true);
        loop {
            buffer.clear();
            let element = match xml.read_event_into(&mut buffer).map_err(not_xlsx)? {
                Event::Start(element) | Event::Empty(element) => element,
                Event::Eof => break,
                _ => continue,
            };
            // The root is long with its namespaces, and nothing copies it.
            if !std::mem::take(&mut is_root) && self.copies_elements {
                longest_element = element.len().max(longest_element);
            }
            entries += usize::from(self.entry.is_empty() || element.local_name().as_ref() == self.entry);
            if *all_entries + entries > self.max_entries {
                return Err(too_large(&format!("{} to over {} entries", self.unpacks, self.max_entries)));
            }
        }
        *all_entries += entries;
        Ok(entries * (self.memory_per_entry + 2 * longest_element))
    }
}

fn too_large(what: &str) -> Unreadable {
    Unreadable::because(format!("{what}; save the sheet as CSV, or split it"))
}
