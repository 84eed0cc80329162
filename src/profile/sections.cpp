// A file of format 2 is a series of sections, each with a name and a length, so that a reader can skip one that it does
// not know. docs/reference/profile-format.md has the rules. The one to remember here: a released section never
// changes. To store something new, even one more column of an old table, add a section with a new name to `sections`
// below.
//
// Format 1 has the same values in the same order, but no headers between them.

#include "profile/sections.h"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "profile/validate.h"
#include "profile/value_reader.h"
#include "profile/value_writer.h"

namespace whittle {
namespace {

// Each of these describes one layout for both directions, so the reader and the writer cannot drift apart.
// `io` is a `ValueReader` or a `ValueWriter`.

void transfer_run(auto& io, auto& profile) {
  auto& conditions = profile.conditions;
  io(profile.command, profile.directory, profile.started_unix_seconds);
  io(conditions.engine, conditions.cpu, conditions.environment_hash, conditions.options);
  io(profile.exit_status, profile.signal, profile.complete, profile.warnings);
}

void transfer_architecture(auto& io, auto& profile) { io(profile.architecture); }

void transfer_repeatable(auto& io, auto& profile) {
  io.maybe(profile.repeatable, [&](auto& repeatable) { io(repeatable); });
}

void transfer_events(auto& io, auto& profile) { io(profile.events); }

void transfer_objects(auto& io, auto& profile) {
  io.list(profile.objects, [&](auto& object) {
    io(object.path, object.build_id, object.kind, object.producers);
    io.maybe(object.sizes, [&](auto& sizes) { io(sizes.text, sizes.data, sizes.bss); });
  });
}

void transfer_files(auto& io, auto& profile) {
  io.list(profile.files, [&](auto& file) {
    io(file.path, file.build_directory, file.stale);
    io.maybe(file.text, [&](auto& text) { io.source_size(text); });
  });
}

void transfer_functions(auto& io, auto& profile) {
  io.list(profile.functions, [&](auto& function) {
    io(function.name, function.line);
    io.index(function.file);
    io.index(function.object);
  });
}

void transfer_aliases(auto& io, auto& profile) {
  io.list(profile.aliases, [&](auto& alias) {
    io.index(alias.function);
    io(alias.name, alias.line, alias.is_indirect);
    io.index(alias.file);
  });
}

void transfer_frames(auto& io, auto& profile) {
  io.short_rows(profile.frames, [last = Frame{0, 0, 0, 0}](auto& row, auto& frame) mutable {
    row.delta(frame.function, last.function);
    row.delta(frame.file, last.file);
    row.delta(frame.line, last.line);
    row.delta(frame.inlined_into, last.inlined_into);
  });
}

void transfer_sites(auto& io, auto& profile) {
  io.short_rows(profile.sites,
                [address = FileAddress{}, object = Index{0}, frame = Index{0}](auto& row, auto& site) mutable {
                  row.delta(site.address, address);
                  row.instruction(site);
                  address += site.length;  // Most sites start where the last one ended.
                  row.delta(site.object, object);
                  row.delta(site.frame, frame);
                });
}

void transfer_site_costs(auto& io, auto& profile) {
  io.costs(profile.site_costs, profile.events.size(), profile.sites.size());
}

void transfer_processes(auto& io, auto& profile) {
  io.list(profile.processes, [&](auto& process) {
    io(process.name, process.command, process.pid);
    io.index(process.parent);
  });
}

void transfer_threads(auto& io, auto& profile) {
  io.list(profile.threads, [&](auto& thread) {
    io(thread.name, thread.number, thread.costs);
    io.index(thread.process);
  });
}

void transfer_regions(auto& io, auto& profile) {
  io.list(profile.regions, [&](auto& region) { io(region.name, region.entries, region.costs); });
}

void transfer_system_calls(auto& io, auto& profile) {
  io.list(profile.system_calls, [&](auto& call) { io(call.name, call.calls); });
}

void transfer_varying_inputs(auto& io, auto& profile) {
  io.list(profile.varying_inputs, [&](auto& input) {
    io(input.kind, input.what, input.times);
    io.index(input.site);
  });
}

void transfer_call_nodes(auto& io, auto& profile) {
  io.list(profile.call_nodes, [&io, last_parent = Index{0}](auto& node) mutable {
    io.delta(node.parent, last_parent);
    io.index(node.site);
    io.index(node.function);
    io(node.calls);
  });
}

void transfer_call_node_costs(auto& io, auto& profile) {
  io.costs(profile.call_node_costs, profile.events.size(), profile.call_nodes.size());
}

void transfer_call_edges(auto& io, auto& profile) {
  io.list(profile.call_edges, [&](auto& edge) {
    io.index(edge.caller);
    io.index(edge.callee);
    io(edge.calls, edge.inclusive);
  });
}

void transfer_frame_copies(auto& io, auto& profile) {
  for (auto& frame : profile.frames) io(frame.copy);
}

void transfer_lines_not_run(auto& io, auto& profile) {
  for (auto& file : profile.files) {
    io.list(file.lines_not_run, [&io, last = uint32_t{0}](auto& line) mutable { io.delta(line, last); });
  }
}

void transfer_branch_list(auto& io, auto& branches) {
  io.short_rows(branches, [last_site = Index{0}](auto& row, auto& branch) mutable {
    row.delta(branch.site, last_site);
    row(branch.taken);
  });
}

void transfer_branches(auto& io, auto& profile) {
  io.maybe(profile.branches, [&](auto& branches) { transfer_branch_list(io, branches); });
}

void transfer_call_sites(auto& io, auto& profile) {
  for (auto& node : profile.call_nodes) io.index(node.call_site);
  io.list(profile.other_calls, [&io, last_node = Index{0}](auto& other) mutable {
    io.delta(other.node, last_node);
    io.index(other.call_site);
    io(other.calls);
  });
  io.costs(profile.other_call_costs, profile.events.size(), profile.other_calls.size());
  io.costs(profile.inner_run_costs, profile.events.size(), profile.other_calls.size());
}

void transfer_heap(auto& io, auto& profile) {
  io.maybe(profile.heap, [&](auto& heap) {
    io(heap.peak);
    io.list(heap.uses, [&](auto& use) {
      io(use.action);
      io.list(use.path, [&](auto& site) { io.index(site); });
      HeapCounts::for_each([&](auto& count) { io(count); }, use.counts);
    });
  });
}

void transfer_cases(auto& io, auto& profile) {
  io.list(profile.cases, [&](auto& each) {
    io(each.name, each.iterations);
    io.list(each.sites, [&io, last = Index{0}](auto& site) mutable { io.delta(site, last); });
    io.costs(each.costs, profile.events.size(), each.sites.size());
    transfer_branch_list(io, each.branches);
  });
}

/// A reader that skipped an essential section would give wrong answers, and not just fewer.
enum class Importance : uint8_t { skippable, essential };

template <typename Io, typename Model>
struct Section {
  std::string_view name;
  Importance importance;
  uint32_t first_format;  ///< A file of this format or a later one may have the section.
  void (*transfer)(Io&, Model&);
};

/// Sections are read in this order, whatever their order in the file, so each may rely on those above it.
template <typename Io, typename Model>
constexpr auto sections = std::to_array<Section<Io, Model>>({
    {"run", Importance::essential, 1, transfer_run},
    {"architecture", Importance::skippable, 2, transfer_architecture},
    {"repeatable", Importance::skippable, 2, transfer_repeatable},
    {"events", Importance::essential, 1, transfer_events},
    {"objects", Importance::essential, 1, transfer_objects},
    {"files", Importance::essential, 1, transfer_files},
    {"functions", Importance::essential, 1, transfer_functions},
    {"aliases", Importance::skippable, 2, transfer_aliases},
    {"frames", Importance::essential, 1, transfer_frames},
    {"sites", Importance::essential, 1, transfer_sites},
    {"site_costs", Importance::essential, 1, transfer_site_costs},
    {"processes", Importance::skippable, 1, transfer_processes},
    {"threads", Importance::skippable, 1, transfer_threads},
    {"regions", Importance::skippable, 1, transfer_regions},
    {"system_calls", Importance::skippable, 1, transfer_system_calls},
    {"varying_inputs", Importance::skippable, 1, transfer_varying_inputs},
    {"call_nodes", Importance::skippable, 1, transfer_call_nodes},
    {"call_node_costs", Importance::skippable, 1, transfer_call_node_costs},
    {"call_edges", Importance::skippable, 1, transfer_call_edges},
    {"frame_copies", Importance::skippable, 2, transfer_frame_copies},
    {"lines_not_run", Importance::skippable, 2, transfer_lines_not_run},
    {"branches", Importance::skippable, 2, transfer_branches},
    {"call_sites", Importance::skippable, 2, transfer_call_sites},
    {"heap", Importance::skippable, 2, transfer_heap},
    {"cases", Importance::skippable, 2, transfer_cases},
});

/// The text of the source files is not in the list, because it does not pass through the writer.
constexpr std::string_view source_section = "source";

/// Only the native engine recorded instructions in format 1, and it ran on one architecture.
constexpr Architecture format_1_architecture{EM_X86_64};

void append_section_header(std::string& content, std::string_view name, Importance importance, uint64_t size) {
  append_leb128(content, name.size());
  content += name;
  append_leb128(content, static_cast<uint64_t>(importance));
  append_fixed(content, size);
}

/// The name comes from the file, so it may hold anything.
std::string shown_name(std::string_view name) { return printable(name.substr(0, 40)); }

bool is_known_section(std::string_view name) {
  const auto is_named = [&](const auto& section) { return section.name == name; };
  return name == source_section || std::ranges::any_of(sections<ValueReader, Profile>, is_named);
}

/// The body of each section, by its name.
std::map<std::string_view, std::string_view> split_into_sections(std::string_view content) {
  std::map<std::string_view, std::string_view> bodies;
  ByteReader reader(content);
  while (reader.left() != 0) {
    const std::string_view name = reader.take(reader.leb128());
    const bool is_essential = reader.leb128() != 0;
    const std::string_view body = reader.take(reader.fixed<uint64_t>());
    if (is_essential && !is_known_section(name)) throw UnknownSection(shown_name(name));
    if (!bodies.emplace(name, body).second) {
      throw MalformedBytes(fmt::format("it has the section {} twice", shown_name(name)));
    }
  }
  return bodies;
}

}  // namespace

std::string encode_sections(const Profile& profile) {
  // With too little room, everything would be copied.
  constexpr size_t usual_site_bytes = 10;
  constexpr size_t ample_row_bytes = 16;
  constexpr size_t ample_name_bytes = 128;
  ValueWriter writer((profile.sites.size() * (usual_site_bytes + profile.events.size())) +
                     (profile.frames.size() * ample_row_bytes) +
                     ((profile.functions.size() + profile.files.size()) * ample_name_bytes));
  for (const auto& section : sections<ValueWriter, const Profile>) {
    // The size ends the header, and is known only when the body has been written.
    append_section_header(writer.bytes(), section.name, section.importance, 0);
    const size_t body_start = writer.bytes().size();
    section.transfer(writer, profile);
    const uint64_t size = writer.bytes().size() - body_start;
    std::memcpy(&writer.bytes()[body_start - sizeof size], &size, sizeof size);
  }
  uint64_t source_size = 0;
  for (const SourceFile& file : profile.files) source_size += file.text ? file.text->size() : 0;
  append_section_header(writer.bytes(), source_section, Importance::skippable, source_size);
  return std::move(writer.bytes());
}

Profile decode_sections(std::string_view content) {
  std::map<std::string_view, std::string_view> bodies = split_into_sections(content);
  Profile profile;
  ValueReader reader;
  const auto require_end_of = [&](std::string_view name) {
    if (!reader.at_end()) throw MalformedBytes(fmt::format("the section {} is longer than its content", name));
  };
  for (const auto& section : sections<ValueReader, Profile>) {
    if (const auto body = bodies.find(section.name); body != bodies.end()) {
      reader.read_from(body->second);
      section.transfer(reader, profile);
      require_end_of(section.name);
    } else if (section.importance == Importance::essential) {
      throw MalformedBytes(fmt::format("it lacks the section {}", section.name));
    }
  }
  reader.read_from(bodies[source_section]);
  reader.source_texts(profile.files);
  require_end_of(source_section);
  validate(profile);
  return profile;
}

Profile decode_format_1(std::string_view content) {
  Profile profile;
  ValueReader reader;
  reader.read_from(content);
  for (const auto& section : sections<ValueReader, Profile>) {
    if (section.first_format == 1) section.transfer(reader, profile);
  }
  reader.source_texts(profile.files);
  if (!reader.at_end()) throw MalformedBytes("other data follows its tables");
  const auto has_instruction = [](const Site& site) { return site.length != 0; };
  if (std::ranges::any_of(profile.sites, has_instruction)) profile.architecture = format_1_architecture;
  validate(profile);
  return profile;
}

}  // namespace whittle
