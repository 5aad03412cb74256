#include "harness/experiments/ranking.hpp"

#include <limits>

namespace poolchaos {
namespace {

using Measure = Advantage::Measure;

constexpr double kNever = std::numeric_limits<double>::infinity();
/// With more, only the first of the best is set against the others.
constexpr size_t kMostPairedInFull = 4;

size_t column_of(const Contest& contest, const std::string& pool) {
  return std::ranges::find(contest.contenders, pool, &Contender::pool) - contest.contenders.begin();
}

/// One for each run, in rising order.
std::vector<double> figures_of(const Contender& contender, Measure measure) {
  if (measure == Measure::failed_calls) return contender.failed_calls;
  std::vector<double> figures = measure == Measure::recovery ? contender.recovery_s : contender.longest_s;
  if (measure == Measure::longest_call && contender.hung > 0) figures.back() = kNever;
  figures.resize(contender.runs.size(), kNever);
  return figures;
}

std::vector<Advantage> checks_only_passed_by(const Contest& contest, const Contender& one,
                                             const Contender& other) {
  std::vector<Advantage> found;
  for (const auto& [name, verdict] : one.checks) {
    if (verdict == "pass" && other.checks.contains(name) && other.checks.at(name) != "pass")
      found.push_back({contest.scenario, Measure::check, name});
  }
  return found;
}

std::vector<Advantage> advantages_in(const Contest& contest, const Contender& one, const Contender& other) {
  std::vector<Advantage> found = checks_only_passed_by(contest, one, other);
  if (!found.empty() || !checks_only_passed_by(contest, other, one).empty()) return found;
  for (const Measure measure : {Measure::longest_call, Measure::recovery, Measure::failed_calls}) {
    const std::vector<double> own = figures_of(one, measure);
    const std::vector<double> others = figures_of(other, measure);
    if (own.back() < others.front() && is_clearly_longer(median(others), median(own)))
      found.push_back({contest.scenario, measure, "", median(own), median(others)});
  }
  return found;
}

Duel duel_of(const std::vector<Contest>& contests, const std::string& one, const std::string& other) {
  Duel duel{{one, other}};
  for (const Contest& contest : contests) {
    const std::array columns{column_of(contest, one), column_of(contest, other)};
    for (const size_t side : {0, 1}) {
      std::ranges::copy(advantages_in(contest, contest.contenders[columns.at(side)],
                                      contest.contenders[columns.at(1 - side)]),
                        std::back_inserter(duel.advantages.at(side)));
    }
    for (const auto& [name, values] : contest.settings) {
      if (values[columns[0]] != values[columns[1]] &&
          std::ranges::count(duel.settings, name, &Duel::Setting::name) == 0)
        duel.settings.push_back({name, {values[columns[0]], values[columns[1]]}});
    }
  }
  for (auto& advantages : duel.advantages) std::ranges::stable_sort(advantages, {}, &Advantage::measure);
  return duel;
}

}  // namespace

Ranking rank_pools(const std::vector<Contest>& contests) {
  Ranking ranking;
  for (const Contest& contest : contests) {
    for (const Contender& contender : contest.contenders) {
      // The verdicts and figures of a run that was not judged may be the machine's.
      const auto has_it = [&](const Contest& each) {
        const size_t column = column_of(each, contender.pool);
        return column < each.contenders.size() && each.contenders[column].not_judged.empty();
      };
      Names& list = std::ranges::all_of(contests, has_it) ? ranking.ranked : ranking.unranked;
      if (!contains(list, contender.pool)) list.push_back(contender.pool);
    }
  }
  if (ranking.ranked.size() == 1 && !ranking.unranked.empty()) return ranking;
  for (const std::string& pool : ranking.ranked) {
    std::optional<Duel> nearest;
    for (const std::string& other : ranking.ranked) {
      Duel duel = duel_of(contests, other, pool);
      if (duel.first_wins() && (!nearest || duel.settings.size() < nearest->settings.size()))
        nearest = std::move(duel);
    }
    nearest ? ranking.wins.push_back(*nearest) : ranking.best.push_back(pool);
  }
  const Names& best = ranking.best;
  for (size_t one = 0; one < (best.size() > kMostPairedInFull ? 1 : best.size()); ++one) {
    for (size_t other = one + 1; other < best.size(); ++other)
      ranking.draws.push_back(duel_of(contests, best[one], best[other]));
  }
  return ranking;
}

}  // namespace poolchaos
