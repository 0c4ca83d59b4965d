/* The subcommands. Each takes its own arguments, with its name in argv[0], and returns the exit
 * status. */
#pragma once

int command_record(int argc, char **argv);
int command_report(int argc, char **argv);
int command_annotate(int argc, char **argv);
int command_view(int argc, char **argv);
int command_export(int argc, char **argv);
int command_trace(int argc, char **argv);
int command_control(int argc, char **argv);
int command_diff(int argc, char **argv);
int command_merge(int argc, char **argv);
