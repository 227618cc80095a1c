#include "blocks/messages.h"

#include "core/pinnable.h"

#include <algorithm>
#include <optional>

namespace gr::amlss
{

pmt::pmt_t dictionary(std::initializer_list<std::pair<const char*, pmt::pmt_t>> fields)
{
    pmt::pmt_t made = pmt::make_dict();
    for (const auto& [key, value] : fields)
        made = pmt::dict_add(made, pmt::intern(key), value);
    return made;
}

namespace
{
using ::amlss::require;

pmt::pmt_t flags(const std::vector<bool>& values)
{
    return pmt::init_u8vector(values.size(), std::vector<uint8_t>(values.begin(), values.end()));
}

pmt::pmt_t flattened(const matrix& rows)
{
    std::vector<gr_complex> entries;
    for (const auto& row : rows)
        entries.insert(entries.end(), row.begin(), row.end());
    return pmt::init_c32vector(entries.size(), entries);
}

pmt::pmt_t flattened(const std::vector<band>& bands)
{
    std::vector<float> entries;
    for (const band& one : bands)
        entries.insert(entries.end(), {one.centre, one.width});
    return pmt::init_f32vector(entries.size(), entries);
}

pmt::pmt_t symbols(const std::vector<std::string>& words)
{
    const pmt::pmt_t vector = pmt::make_vector(words.size(), pmt::PMT_NIL);
    for (size_t index = 0; index < words.size(); ++index)
        pmt::vector_set(vector, index, pmt::intern(words[index]));
    return vector;
}

/// The numbers in any nesting of vectors and tuples, in reading order.
void append_numbers(const pmt::pmt_t& value, std::vector<gr_complex>& numbers, int depth = 0)
{
    const auto append = [&](const auto& items) {
        for (const auto item : items)
            numbers.push_back(gr_complex(item));
    };
    if (pmt::is_number(value))
        numbers.push_back(gr_complex(pmt::to_complex(value)));
    else if (pmt::is_c32vector(value))
        append(pmt::c32vector_elements(value));
    else if (pmt::is_c64vector(value))
        append(pmt::c64vector_elements(value));
    else if (pmt::is_f32vector(value))
        append(pmt::f32vector_elements(value));
    else if (pmt::is_f64vector(value))
        append(pmt::f64vector_elements(value));
    else {
        const bool is_tuple = pmt::is_tuple(value);
        require(depth < 2 && (is_tuple || pmt::is_vector(value)),
                "gains come as one vector, or as a list of rows");
        for (size_t index = 0; index < pmt::length(value); ++index)
            append_numbers(is_tuple ? pmt::tuple_ref(value, index) : pmt::vector_ref(value, index),
                           numbers, depth + 1);
    }
}

matrix to_weights(const pmt::pmt_t& value, size_t num_rows)
{
    std::vector<gr_complex> numbers;
    append_numbers(value, numbers);
    require(numbers.size() % num_rows == 0, "\"demixing\" must hold ", num_rows,
            " equal rows, but has ", numbers.size(), " numbers");
    matrix rows;
    const size_t columns = numbers.size() / num_rows;
    for (size_t row = 0; row < num_rows; ++row)
        rows.emplace_back(numbers.begin() + row * columns, numbers.begin() + (row + 1) * columns);
    return rows;
}

bool to_switch(const pmt::pmt_t& value)
{
    require(pmt::is_bool(value) || pmt::is_integer(value), "\"freeze\" takes true or false");
    return pmt::is_bool(value) ? pmt::to_bool(value) : pmt::to_long(value) != 0;
}

/// A dictionary of "port", and "frequency" or "column" or both. Nil takes that pin away.
void set_pin(const pmt::pmt_t& pin, ::amlss::Pinnable& engine)
{
    const auto field = [&](const char* key) {
        return pmt::dict_ref(pin, pmt::intern(key), pmt::PMT_EOF);
    };
    require(pmt::is_dict(pin) && pmt::is_integer(field("port")),
            "\"pin\" takes a dictionary of \"port\", and \"frequency\" or \"column\"");
    const int port = std::clamp<long>(pmt::to_long(field("port")), INT32_MIN, INT32_MAX);
    if (const pmt::pmt_t hertz = field("frequency"); !pmt::is_eof_object(hertz))
        engine.pin_frequency(port, pmt::is_null(hertz) ? std::nullopt
                                                       : std::optional(pmt::to_double(hertz)));
    if (const pmt::pmt_t gains = field("column"); !pmt::is_eof_object(gains)) {
        std::vector<gr_complex> column;
        if (!pmt::is_null(gains))
            append_numbers(gains, column);
        engine.pin_column(port, column);
    }
}

/// A symbol, a (key . value) pair or a dictionary, as a list of pairs.
pmt::pmt_t as_pairs(const pmt::pmt_t& command)
{
    if (pmt::is_symbol(command))
        return pmt::list1(pmt::cons(command, pmt::PMT_T));
    require(pmt::is_pair(command), "a command is a symbol, a pair or a dictionary");
    return pmt::is_symbol(pmt::car(command)) ? pmt::list1(command) : command;
}
} // namespace

pmt::pmt_t status_message(const status& status, uint64_t position)
{
    return dictionary(
        {{"position", pmt::from_uint64(position)},
         {"count", pmt::from_long(std::count(status.active.begin(), status.active.end(), true))},
         {"active", flags(status.active)},
         {"locked", flags(status.locked)},
         {"sinr_db", pmt::init_f32vector(status.sinr_db.size(), status.sinr_db)},
         {"state", symbols(status.state)},
         {"bands", flattened(status.bands)},
         {"band_sinr_db", pmt::init_f32vector(status.band_sinr_db.size(), status.band_sinr_db)},
         {"source_ids", pmt::init_s32vector(status.source_ids.size(), status.source_ids)},
         {"mixing", flattened(status.mixing)},
         {"demixing", flattened(status.demixing)},
         {"bad_antennas", pmt::init_s32vector(status.bad_antennas.size(), status.bad_antennas)},
         {"model_fit", pmt::from_double(status.model_fit)}});
}

const pmt::pmt_t& trace_port()
{
    static const pmt::pmt_t name = pmt::intern("trace");
    return name;
}

pmt::pmt_t trace_message(const ::amlss::Decision& decision)
{
    const pmt::pmt_t candidates = pmt::make_vector(decision.candidates.size(), pmt::PMT_NIL);
    size_t index = 0;
    for (const auto& [start, columns, likelihood] : decision.candidates)
        pmt::vector_set(candidates, index++,
                        dictionary({{"start", pmt::intern(start)},
                                    {"columns", pmt::from_long(columns)},
                                    {"likelihood", pmt::from_double(likelihood)}}));
    return dictionary({{"position", pmt::from_uint64(decision.position)},
                       {"action", pmt::intern(decision.action)},
                       {"samples", pmt::from_uint64(decision.samples)},
                       {"candidates", candidates},
                       {"sources", pmt::from_long(decision.sources)},
                       {"decimation", pmt::from_long(decision.decimation)},
                       {"doppler", pmt::from_double(decision.doppler)}});
}

void obey(const pmt::pmt_t& command, ::amlss::Engine& engine)
{
    bool reset = false;
    std::optional<bool> freeze;
    std::optional<matrix> weights;
    pmt::pmt_t pin;
    for (pmt::pmt_t rest = as_pairs(command); !pmt::is_null(rest); rest = pmt::cdr(rest)) {
        const std::string key = pmt::symbol_to_string(pmt::caar(rest));
        const pmt::pmt_t value = pmt::cdar(rest);
        if (key == "reset")
            reset = !pmt::is_false(value);
        else if (key == "freeze")
            freeze = to_switch(value);
        else if (key == "demixing")
            weights = to_weights(value, engine.num_sources());
        else if (key == "pin")
            pin = value;
        else
            require(false, "\"", key,
                    "\" is not one of \"reset\", \"freeze\", \"demixing\" and \"pin\"");
    }
    if (pin)
        set_pin(pin, ::amlss::pinnable(engine));
    if (weights) // replaces all that a reset would clear
        engine.set_demixing(*weights);
    else if (reset)
        engine.reset();
    if (freeze)
        engine.set_frozen(*freeze);
}

} // namespace gr::amlss
