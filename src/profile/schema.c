#include "profile/schema.h"

#include "base/embed.h"

EMBED_TEXT(schema_text, "schema.sql");

const char *profile_schema(void)
{
    return schema_text;
}
