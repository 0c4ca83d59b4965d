/* What makes a SQLite file a profile. Its tables are in schema/; docs/profile.md has more. */
#pragma once

#define PROFILE_APPLICATION_ID 0x42534157 /* "BSAW", in PRAGMA application_id */
#define PROFILE_VERSION 1                 /* in PRAGMA user_version */

/* The statements that create every table. */
const char *profile_schema(void);
