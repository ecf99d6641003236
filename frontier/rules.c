#include "frontier/rules.h"

#include "frontier/scope.h"
#include "url/host.h"
#include "url/logins.h"

static verdict judge_bars(const settings *s, const url *u, const discovery *d)
{
    if (u->text.len > URL_MOST_BYTES || u->host.len > HOST_MOST_BYTES)
        return (verdict){.reason = SKIP_LENGTH};
    const char *pattern = settings_block_of(s, host_site(u->host), u->text);
    if (pattern)
        return (verdict){SKIP_BLOCKED, span_of(pattern)};
    pattern = pattern_set_match(&s->excluded,
                                s->checks && folder_of_site(s->folders, u->host) ? u->target : u->text);
    if (pattern)
        return (verdict){SKIP_EXCLUDED, span_of(pattern)};
    return (verdict){.reason = d->hops > MOST_REDIRECTS ? SKIP_REDIRECTS : SKIP_NONE};
}

static skip_reason judge_reach(const frontier_env *env, const url *u, const discovery *d)
{
    const settings *s = env->settings;
    /* A sitemap or an asset is fetched for the sake of pages that are in scope, wherever it lies. */
    if (!(d->flags & (FOUND_AS_SEED | FOUND_MOVED | FOUND_AS_SITEMAP | FOUND_AS_ASSET))) {
        if (!scope_covers(env, u))
            return SKIP_SCOPE;
        if (!pattern_set_is_empty(&s->included) && !pattern_set_match(&s->included, u->text))
            return SKIP_NOT_INCLUDED;
    }
    if ((d->flags & FOUND_NOFOLLOW) && !s->follow_nofollow)
        return SKIP_NOFOLLOW;
    return d->depth > s->max_depth ? SKIP_DEPTH : SKIP_NONE;
}

verdict rules_judge(const frontier_env *env, const url *u, const discovery *d)
{
    const settings *s = env->settings;
    verdict v = judge_bars(s, u, d);
    if (v.reason)
        return v;
    v.reason = s->checks ? SKIP_NONE : judge_reach(env, u, d);
    if (v.reason != SKIP_SCOPE && s->has_login && !(d->flags & (FOUND_AS_SEED | FOUND_AS_ASSET)) &&
        ((d->flags & FOUND_AS_SIGN_OUT) || url_signs_out(u->target)))
        v.reason = SKIP_SIGN_OUT;
    return v;
}

bool rules_only_probe(const frontier_env *env, const url *u, const discovery *d)
{
    return env->settings->checks && judge_reach(env, u, d);
}
