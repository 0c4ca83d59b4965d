// Usage: containers WORDS. Indexes a text of invented words, then ranks them.
#include <algorithm>
#include <iostream>
#include <map>
#include <random>
#include <string>
#include <unordered_map>
#include <vector>

int main(int argc, char **argv)
{
    if (argc != 2)
        return 1;
    std::minstd_rand random;
    std::unordered_map<std::string, std::vector<long>> positions;
    for (long i = 0, count = std::stol(argv[1]); i < count; i++) {
        auto vocabulary = 1 + random() % 100000;
        positions["a-rather-long-word-" + std::to_string(random() % vocabulary)].push_back(i);
    }

    std::map<std::string, long> spans;
    for (const auto &[word, list] : positions)
        spans[word] = list.back() - list.front();

    std::vector<std::pair<std::string, long>> ranking(spans.begin(), spans.end());
    std::stable_sort(ranking.begin(), ranking.end(),
                     [](const auto &a, const auto &b) { return a.second > b.second; });
    std::cout << ranking.size() << ' ' << ranking[0].first << ' ' << ranking[0].second << '\n';
}
