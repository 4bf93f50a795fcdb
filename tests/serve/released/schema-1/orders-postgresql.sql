--
-- PostgreSQL database dump
--

\restrict 5uFvNo7LFmdomlUy0ZgrwDLzp3eZNzSpmeMRtpg0heFwcup4yujYVXS2xRM7VT9

-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: whyrec_events; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.whyrec_events (
    "position" bigint NOT NULL,
    id text,
    "user" text,
    item text NOT NULL,
    "timestamp" double precision NOT NULL,
    basket text,
    quantity double precision,
    event text,
    rating double precision
);


--
-- Name: whyrec_forgotten; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.whyrec_forgotten (
    digest text NOT NULL,
    "position" bigint NOT NULL
);


--
-- Name: whyrec_items; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.whyrec_items (
    item text NOT NULL,
    "position" bigint NOT NULL,
    title text,
    facts json,
    available boolean
);


--
-- Name: whyrec_state; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.whyrec_state (
    version integer NOT NULL,
    name text NOT NULL,
    "position" bigint NOT NULL,
    probe bytea
);


--
-- Data for Name: whyrec_events; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.whyrec_events ("position", id, "user", item, "timestamp", basket, quantity, event, rating) FROM stdin;
1798539515080568	0.0	ann	3	1760000000	ann-0	2	\N	\N
1798539515101668	0.1	ann	5	1760003600	ann-0	2	\N	\N
1798539515120981	0.2	1	7	1760007200	1-0	2	\N	\N
1798539515173818	\N	\N	4	1760000000	guest	\N	\N	\N
1798539518294148	1.0	ann	9	1760086400	ann-1	2	\N	\N
1798539518319395	1.1	zoë	1	1760090000	zoë-1	2	\N	\N
1798539518333981	1.2	zoë	12	1760093600	zoë-1	2	\N	\N
1798539518357048	1.3	back	6	1760097200	back-1	2	\N	\N
1798539518369699	1.4	3	20	1760100800	3-1	2	\N	\N
1798539518382599	\N	zoë	12	1760172800	\N	\N	return	\N
1798539518382600	\N	zoë	8	1760172800	\N	\N	view	\N
\.


--
-- Data for Name: whyrec_forgotten; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.whyrec_forgotten (digest, "position") FROM stdin;
24606afc5c7696b41ad095f202df6326a07df1f0ad817345a3b7078d75c1b472	1798539518212508
5538bcc3699fa2b46349cd5756f948651e34010412ca9080671153345f9dd166	1798539518242704
2a4f31d527cc1c1d4fbf9b375557591f0e67627581659d275f8e3674912dd66a	1798539518272105
\.


--
-- Data for Name: whyrec_items; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.whyrec_items (item, "position", title, facts, available) FROM stdin;
new	1798539518488129	Silence	{"director": ["Martin Scorsese"]}	\N
4	1798539518488129	\N	\N	f
\.


--
-- Data for Name: whyrec_state; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.whyrec_state (version, name, "position", probe) FROM stdin;
1	0fcb6bd315be43cf8bf241d4e2230cba	1798539518488129	\N
\.


--
-- Name: whyrec_events whyrec_events_id_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.whyrec_events
    ADD CONSTRAINT whyrec_events_id_key UNIQUE (id);


--
-- Name: whyrec_events whyrec_events_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.whyrec_events
    ADD CONSTRAINT whyrec_events_pkey PRIMARY KEY ("position");


--
-- Name: whyrec_forgotten whyrec_forgotten_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.whyrec_forgotten
    ADD CONSTRAINT whyrec_forgotten_pkey PRIMARY KEY (digest);


--
-- Name: whyrec_items whyrec_items_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.whyrec_items
    ADD CONSTRAINT whyrec_items_pkey PRIMARY KEY (item);


--
-- Name: ix_whyrec_forgotten_position; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_whyrec_forgotten_position ON public.whyrec_forgotten USING btree ("position");


--
-- Name: ix_whyrec_items_position; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX ix_whyrec_items_position ON public.whyrec_items USING btree ("position");


--
-- Name: whyrec_events_by_user; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX whyrec_events_by_user ON public.whyrec_events USING btree ("user", "position");


--
-- PostgreSQL database dump complete
--

\unrestrict 5uFvNo7LFmdomlUy0ZgrwDLzp3eZNzSpmeMRtpg0heFwcup4yujYVXS2xRM7VT9

